package scorers

import (
	"sync"

	"github.com/google/cel-go/common/types/ref"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/scorers/internal/text"
)

// wordList is a dsl.List that splits its text only when a word is read. Most callers want just its size.
type wordList struct {
	text  string
	count int
	split sync.Once
	words []string
}

func newWordList(s string) ref.Val { return dsl.Lazy(&wordList{text: s, count: text.CountWords(s)}) }

func (w *wordList) Len() int { return w.count }

func (w *wordList) At(i int) any {
	w.split.Do(func() { w.words = text.Words(w.text) })
	return w.words[i]
}
