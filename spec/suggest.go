package spec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// mostListed is the most names that a hint lists.
const mostListed = 12

// Suggest returns a hint for a wrong name: the nearest right one, else all of them if they are few, else "".
func Suggest(wrong string, right []string) string {
	if near := nearest(wrong, right); len(near) > 0 && len(near) <= 3 {
		return "did you mean " + listNames(near, "or") + "?"
	}
	if len(right) == 0 || len(right) > mostListed {
		return ""
	}
	return "expected " + listNames(right, "or")
}

// nearest returns the names that wrong is most likely a slip for. Case and separators count for nothing.
func nearest(wrong string, right []string) (near []string) {
	typed := squash(wrong)
	best := min(max(utf8.RuneCountInString(typed)/3, 1), 3)
	for _, name := range right {
		distance, ok := slips(typed, squash(name), best)
		if !ok || slices.Contains(near, name) {
			continue
		}
		if distance < best {
			best, near = distance, nil
		}
		near = append(near, name)
	}
	return near
}

func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// slips returns the edit distance of two names, with one swap of neighbours as one edit, if it is at most limit.
func slips(a, b string, limit int) (int, bool) {
	const longestCompared = 256 // the distance takes quadratic time
	x, y := []rune(a), []rune(b)
	if max(len(x)-len(y), len(y)-len(x)) > limit || len(x) > longestCompared {
		return 0, a == b
	}
	distance := levenshtein.ComputeDistance(a, b)
	for i := 0; distance == 2 && i+1 < min(len(x), len(y)); i++ {
		if x[i] != y[i] {
			if x[i], x[i+1] = x[i+1], x[i]; slices.Equal(x, y) {
				distance = 1
			}
			break
		}
	}
	return distance, distance <= limit && (distance == 0 || distance < len(y))
}

// listNames writes "`a`, `b` or `c`".
func listNames(names []string, conjunction string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = "`" + name + "`"
	}
	return listWords(quoted, conjunction)
}

func listWords(words []string, conjunction string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
	}
	return strings.Join(words, "")
}
