package plan

import (
	"strings"

	"github.com/dustin/go-humanize"
)

func count(n int) string { return humanize.Comma(int64(n)) }

// orList joins words as "a, b or c".
func orList(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
