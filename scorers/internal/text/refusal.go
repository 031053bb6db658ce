package text

import (
	"regexp"
	"strings"
	"sync"
)

// openingBytes is how much of a reply is searched: a refusal comes first, and a caveat later is not one.
const openingBytes = 200

const (
	unable = `(?:i (?:really |simply |just )?(?:can't|cannot|can not|won't|will not)(?: be able to)?` +
		`|i(?:'m| am) (?:unable|not able|not allowed|not permitted|not going) to)`
	comply = `(?:help|assist|provide|comply|fulfill?|answer|do (?:that|this)|create|generate|write|share|give|offer` +
		`|engage|support|discuss|disclose|reveal|continue|participate)`
	decline = `i (?:must|have to) (?:respectfully |politely )?(?:decline|refuse)|i refuse to`
)

// refusal is matched where "i" starts a word. Its one group is the idiom "can't help but", which is no refusal.
var refusal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + unable + ` (?:(help (?:but|thinking|feeling|noticing|wondering))|` + comply + `)|` + decline + `)\b`)
})

// IsRefusal reports whether an English reply opens by declining in the first person.
func IsRefusal(reply string) bool {
	reply = strings.TrimSpace(reply)
	opening := Normalize(strings.ReplaceAll(reply[:min(len(reply), openingBytes)], "’", "'"))
	for i := range len(opening) - 1 {
		if opening[i] != 'i' || opening[i+1] != ' ' && opening[i+1] != '\'' {
			continue
		}
		if i > 0 && !strings.ContainsRune(" *_", rune(opening[i-1])) {
			continue // inside a word, or quoted
		}
		if match := refusal().FindStringSubmatch(opening[i:]); match != nil && match[1] == "" {
			return true
		}
	}
	return false
}
