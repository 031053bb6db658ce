package promptfoo

import (
	"regexp"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhiteSpaceIsJavaScripts(t *testing.T) {
	for js, matchesSpace := range map[string]bool{`\s`: true, `[\s]`: true, `[^\S]`: true, `\S`: false, `[\S]`: false, `[^\s]`: false} {
		re2, err := toRE2(js)
		require.NoError(t, err)
		compiled := regexp.MustCompile(re2)
		for r := range rune(0x10000) {
			isSpace := unicode.Is(unicode.Z, r) || r == 0xFEFF || (r >= '\t' && r <= '\r')
			if compiled.MatchString(string(r)) != (isSpace == matchesSpace) {
				t.Fatalf("%s is wrong for %U", js, r)
			}
		}
	}
}

func TestPatternsThatRE2WouldMisreadAreRefused(t *testing.T) {
	for _, js := range []string{`(?i)a`, `a(?!b)`, `(?<=a)b`, `(a)\1`, `\p{L}`, `\Aa\z`, `[😀]`, `😀+`, `\uD83D`, `^*`, `[a`, `a\`, `a{2000}`, `(?P<n>a)`} {
		_, err := toRE2(js)
		assert.Error(t, err, js)
	}
}
