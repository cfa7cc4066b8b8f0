package review

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Round is what a round of a loop has come to.
type Round struct {
	Tree     string   `json:"tree"`     // the files at its end
	Failures []string `json:"failures"` // what sent the work back, as Signature gives it
	Heard    bool     `json:"heard"`    // a person spoke in it or just before, so the rounds before it count no more
	Fresh    bool     `json:"fresh"`    // it has led to a new conversation
}

// repeats is how often one failure may come before the loop counts as stuck.
const repeats = 3

// Signature stands for a failure, whatever its times, addresses and temporary names were.
func Signature(failure string) string {
	noise := regexp.MustCompile(`0x[0-9a-f]+|\d+[.:]\d+[.:\d]*|\d+ ?[mµn]?s\b|\d{4,}|(/tmp|/var/folders)/\S+|goroutine \d+`)
	plain := strings.Join(strings.Fields(noise.ReplaceAllString(failure, "")), " ")
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(plain)))
}

// Stuck says why the last of some rounds shows that they lead nowhere, or gives "". start is the tree before the first.
func Stuck(start string, rounds []Round) string {
	last, from := len(rounds)-1, 0
	for i, r := range rounds {
		if r.Heard {
			from, start = i, ""
		}
	}
	now := rounds[last]
	for i := last - 1; i >= from; i-- {
		if rounds[i].Tree == now.Tree && i == last-1 {
			return "no file changed in the last round"
		} else if rounds[i].Tree == now.Tree {
			return fmt.Sprintf("the files are back to what they were after round %d", i+1)
		}
	}
	if now.Tree == start {
		return "the files are as they were at the start"
	}
	for _, failure := range now.Failures {
		times := 0
		for _, r := range rounds[from:] {
			if slices.Contains(r.Failures, failure) {
				times++
			}
		}
		if times >= repeats {
			return fmt.Sprintf("the same failure has come %d times", times)
		}
	}
	return ""
}
