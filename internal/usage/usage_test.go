package usage

import (
	"testing"
	"time"
)

func TestCallsAddUp(t *testing.T) {
	prices := Prices{"gpt-*": {Input: 1, Output: 10}, "gpt-5*": {Input: 2, CacheRead: new(0.2), Output: 20}, "gpt-5-mini": {}}
	call := Tokens{Input: 100_000, CacheRead: 1_000_000, CacheWrite: 50_000, Output: 10_000}
	var sum Usage
	for _, c := range []struct{ model, want string }{
		{"other", "1.1M in (1.0M cached), 10k out"},
		{"gpt-5.5", "over $0.70, 2.3M in (2.0M cached), 20k out"},
		{"gpt-4", "over $1.95, 3.5M in (3.0M cached), 30k out"},
		{"gpt-5-mini", "over $1.95, 4.6M in (4.0M cached), 40k out"},
	} {
		if sum = sum.Plus(prices.Of(c.model, call)); sum.String() != c.want {
			t.Errorf("after %s: got %q, want %q", c.model, sum, c.want)
		}
	}
	if got := sum.Minus(prices.Of("other", call)).Minus(prices.Of("gpt-4", call)); got.Price() != "$0.70" || *got.Cost != 0.7 || got.Output != 20_000 {
		t.Errorf("the difference is %v", got)
	}
}

func TestAWindowIsSpentUntilItResets(t *testing.T) {
	now := time.Unix(1e9, 0)
	hours, week, past := Window{85, now.Add(time.Hour)}, Window{70, now.Add(72 * time.Hour)}, Window{100, now.Add(-time.Second)}
	for percent, want := range map[float64]Window{0: {}, 90: {}, 85: hours, 70: week} {
		if got, spent := Spent([]Window{week, hours, past}, percent, now); got != want || spent != (want != Window{}) {
			t.Errorf("at %v%%: got %v", percent, got)
		}
	}
}
