package toolcall

import (
	"fmt"
	"slices"
)

// Mode is a way to decide whether the calls that were made are the expected ones.
type Mode func(actual, expected []Call) bool

// ModeNamed returns the mode that users know by this name.
func ModeNamed(name string) (Mode, error) {
	switch name {
	case "exact":
		return func(actual, expected []Call) bool { return slices.EqualFunc(actual, expected, matches) }, nil
	case "in_order":
		return inOrder, nil
	case "any_order":
		return func(actual, expected []Call) bool {
			return len(actual) == len(expected) && pairs(actual, expected) == len(actual)
		}, nil
	case "superset":
		return func(actual, expected []Call) bool { return pairs(actual, expected) == len(expected) }, nil
	case "subset":
		return func(actual, expected []Call) bool { return pairs(actual, expected) == len(actual) }, nil
	}
	return nil, fmt.Errorf("is %q; use exact, in_order, any_order, superset or subset", name)
}

// F1 is the harmonic mean of the shares of actual and of expected calls that pair up, and 1 if there are none.
func F1(actual, expected []Call) float64 {
	if len(actual)+len(expected) == 0 {
		return 1
	}
	return 2 * float64(pairs(actual, expected)) / float64(len(actual)+len(expected))
}

func matches(a, b Call) bool {
	return a.name == b.name && (a.arguments == b.arguments || a.arguments == anyArguments || b.arguments == anyArguments)
}

func inOrder(actual, expected []Call) bool {
	for _, call := range actual {
		if len(expected) > 0 && matches(call, expected[0]) {
			expected = expected[1:]
		}
	}
	return len(expected) == 0
}

// pairs is the size of a maximum matching, in linear time. By Kőnig's theorem that is the size of a least
// vertex cover, and for one tool only three can be least: all actual calls, all expected
// calls, or the bare names of both sides with one side of each pair of equal calls.
func pairs(actual, expected []Call) int {
	type covers struct{ actual, expected, bareAndEqual int }
	tools, unpaired := map[string]covers{}, map[Call]int{}
	for _, call := range actual {
		tool := tools[call.name]
		tool.actual++
		if call.arguments == anyArguments {
			tool.bareAndEqual++
		} else {
			unpaired[call]++
		}
		tools[call.name] = tool
	}
	for _, call := range expected {
		tool := tools[call.name]
		tool.expected++
		if call.arguments == anyArguments || unpaired[call] > 0 {
			tool.bareAndEqual++
			unpaired[call]--
		}
		tools[call.name] = tool
	}
	size := 0
	for _, tool := range tools {
		size += min(tool.actual, tool.expected, tool.bareAndEqual)
	}
	return size
}
