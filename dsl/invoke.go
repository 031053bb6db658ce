package dsl

import (
	"fmt"
	"strings"

	"github.com/google/cel-go/common/ast"

	"github.com/evalspec/evalspec/spec/shape"
)

// invoke runs the first signature that the values fit, preferring one that converts no number.
func (s *source) invoke(e ast.Expr, name string, signatures []*signature, args []*node) evalFunc {
	return func(f *frame) (any, error) {
		base, steps := len(f.stack), 0
		for _, arg := range args {
			v, err := arg.eval(f)
			if err != nil {
				f.stack = f.stack[:base]
				return nil, err
			}
			f.stack, steps = append(f.stack, v), steps+stepsFor(v)
		}
		values := f.stack[base:]
		f.stack = f.stack[:base] // a builtin evaluates nothing, so the values stay as they are
		if err := f.spend(steps); err != nil {
			return nil, err
		}
		for _, convert := range [...]bool{false, true} {
			for _, candidate := range signatures {
				misfit, err := candidate.takes(f, values, convert)
				if err != nil {
					return nil, err
				}
				if misfit < 0 {
					result, err := candidate.run(f, values)
					if err != nil {
						return nil, s.callError(e, name, values, err)
					}
					return result, nil
				}
			}
		}
		return nil, s.wrongArgument(f, name, signatures, args, values)
	}
}

func (s *source) callError(e ast.Expr, name string, args []any, err error) error {
	message := strings.TrimPrefix(err.Error(), name+": ")    // the quoted call names the function already
	if strings.HasPrefix(message, "type conversion error") { // cel-go's message lacks the value
		message = "cannot convert " + show(args[0])
	}
	if name == "format" {
		message = strings.Replace(message, "was given null_type", "was given null", 1)
	}
	return s.errorAt(e, reworded{message, err})
}

type reworded struct {
	message string
	cause   error
}

func (r reworded) Error() string { return r.message }
func (r reworded) Unwrap() error { return r.cause }

func (s *source) wrongArgument(f *frame, name string, signatures []*signature, args []*node, values []any) error {
	var nearest mismatch
	for _, candidate := range signatures {
		misfit, _ := candidate.takes(f, values, true)
		nearest.add(candidate, misfit)
	}
	needs := nearest.needs(func(wanted *shape.Shape) string {
		if wanted.Kind == shape.Int || wanted.Kind == uintKind {
			return "a whole number"
		}
		return describe(wanted)
	})
	return fmt.Errorf("%s is %s, but `%s` needs %s", s.quote(args[nearest.at].expr), show(values[nearest.at]), name, needs)
}
