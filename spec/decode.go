package spec

import (
	"math"
	"reflect"
	"time"

	"github.com/evalspec/evalspec/spec/value"
)

// decoder fills the structs of a Spec from nodes that have passed the schema, by the fields' `key` tags.
type decoder struct{ *findings }

// A form is a type that is not read from its keys alone, or that has rules beyond the schema's.
type form interface {
	decode(d decoder, n *Node)
}

// into reads n into what target points to. A refused node leaves it unset.
func into[T any](d decoder, n *Node, target *T) { d.decode(n, reflect.ValueOf(target).Elem()) }

func (d decoder) decode(n *Node, target reflect.Value) {
	if n == nil || n.refused {
		return
	}
	switch special := target.Addr().Interface().(type) {
	case **Node:
		*special = n
		return
	case form:
		special.decode(d, n)
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.decode(n, target.Elem())
	case reflect.Slice:
		d.decodeSlice(n, target)
	default:
		d.decodeKeys(n, target)
	}
}

// keysInto reads the keyed fields of a form.
func keysInto[T any](d decoder, n *Node, target *T) { d.decodeKeys(n, reflect.ValueOf(target).Elem()) }

func (d decoder) decodeKeys(n *Node, target reflect.Value) {
	for field, member := range target.Fields() {
		switch key := field.Tag.Get("key"); {
		case field.Anonymous:
			d.decodeKeys(n, member)
		case field.Name == "Node":
			member.Set(reflect.ValueOf(n))
		case key != "":
			d.decode(n.Get(key), member)
		}
	}
}

// decodeSlice reads a list, a mapping into Named entries, or a bare scalar as a list of one.
func (d decoder) decodeSlice(n *Node, target reflect.Value) {
	items := n.Items
	if n.Kind == Scalar {
		items = []*Node{n}
	}
	target.Set(reflect.MakeSlice(target.Type(), 0, len(items)+len(n.Entries)))
	for _, item := range items {
		element := reflect.New(target.Type().Elem()).Elem()
		if d.decode(item, element); !element.IsZero() {
			target.Set(reflect.Append(target, element))
		}
	}
	for _, entry := range n.Entries {
		element := reflect.New(target.Type().Elem())
		if named, _ := element.Interface().(namedForm); named.decodeEntry(d, entry) {
			target.Set(reflect.Append(target, element.Elem()))
		}
	}
}

type namedForm interface {
	decodeEntry(d decoder, entry Entry) (keep bool)
}

// decodeEntry keeps a name whose value is broken if other parts of a spec can refer to it.
func (e *Named[T]) decodeEntry(d decoder, entry Entry) bool {
	e.Name = textOf(entry.Key)
	into(d, entry.Value, &e.Value)
	switch broken := any(&e.Value).(type) {
	case *Field[int], *Field[float64], *Price:
		return !reflect.ValueOf(e.Value).IsZero()
	case **Evaluator:
		orEmpty(broken, &Evaluator{Node: entry.Value})
	case **RunEvaluator:
		orEmpty(broken, &RunEvaluator{Node: entry.Value})
	case **Provider:
		orEmpty(broken, &Provider{Node: entry.Value})
	}
	return true
}

func orEmpty[T any](target **T, empty *T) {
	if *target == nil {
		*target = empty
	}
}

func textOf(n *Node) Text { return Text{n.Text, n} }

func (f *Field[T]) decode(d decoder, n *Node) {
	switch target := any(&f.Value).(type) {
	case *string:
		*target = n.Text
	case *bool:
		*target = n.Value() == true
	case *float64:
		*target, _ = value.Number(n.Value())
	case *int:
		number, _ := value.Number(n.Value())
		if exact, ok := n.Value().(int64); ok {
			*target = int(exact)
		} else if *target = int(number); math.Abs(number) >= math.MaxInt64 {
			d.add(n.Span().Errorf("out-of-range", "%s is too large", brief(n.Text)).Hintf("write a number that fits in 64 bits"))
			return
		}
	case *time.Duration:
		duration, err := time.ParseDuration(n.Text)
		if err != nil || duration <= 0 {
			d.add(n.Span().Errorf("out-of-range", "a duration must be above zero and below 290 years, but this is %s", brief(n.Text)).Hintf("write it like `30s`"))
			return
		}
		*target = duration
	}
	f.Node = n
}
