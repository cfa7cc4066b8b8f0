package runner

import (
	"testing"
	"time"
)

func TestParseDeadline(t *testing.T) {
	now := time.Date(2030, 1, 1, 22, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"8h": 8 * time.Hour, "90": 90 * time.Second, "23:00": time.Hour, "07:30": 9*time.Hour + 30*time.Minute,
		"2030-01-02T00:00:00+01:00": time.Hour,
		"2020-01-01T00:00:00Z":      0, "-1h": 0, "0": 0, "soon": 0,
	} {
		at, err := ParseDeadline(text, now)
		if (err != nil) != (want == 0) || err == nil && at.Sub(now) != want {
			t.Errorf("%s: got %v, %v", text, at, err)
		}
	}
}
