package scorers

import (
	"reflect"
	"strings"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/evalspec/evalspec/scorers/internal/text"
)

// wordList is a CEL list that splits its text only when a word is read. Most callers want just its size.
type wordList struct {
	text  string
	count sync.Once
	size  int
	split sync.Once
	list  traits.Lister
}

func (w *wordList) words() traits.Lister {
	w.split.Do(func() { w.list = types.NewStringList(types.DefaultTypeAdapter, strings.Fields(w.text)) })
	return w.list
}

func (w *wordList) Size() ref.Val {
	w.count.Do(func() { w.size = text.CountWords(w.text) })
	return types.Int(w.size)
}

func (w *wordList) Type() ref.Type                              { return types.ListType }
func (w *wordList) Value() any                                  { return w.words().Value() }
func (w *wordList) ConvertToNative(t reflect.Type) (any, error) { return w.words().ConvertToNative(t) }
func (w *wordList) ConvertToType(t ref.Type) ref.Val            { return w.words().ConvertToType(t) }
func (w *wordList) Equal(other ref.Val) ref.Val                 { return w.words().Equal(other) }
func (w *wordList) Add(other ref.Val) ref.Val                   { return w.words().Add(other) }
func (w *wordList) Contains(item ref.Val) ref.Val               { return w.words().Contains(item) }
func (w *wordList) Get(index ref.Val) ref.Val                   { return w.words().Get(index) }
func (w *wordList) Iterator() traits.Iterator                   { return w.words().Iterator() }
func (w *wordList) IsZeroValue() bool                           { return w.Size() == types.IntZero }
