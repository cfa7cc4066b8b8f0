package failure

import (
	"cmp"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

func TestAnErrorHasAKind(t *testing.T) {
	const limited = "limited"
	throttled := Fields{Cause: programs.Passing}
	for _, c := range []struct {
		fields  Fields
		message string
		want    programs.Cause
	}{
		{Fields{}, "API Error: 529 Overloaded", programs.Passing},
		{Fields{}, "API Error: Request rejected (429) · slow down", programs.Passing},
		{Fields{}, "Selected model is at capacity. Please try a different model.", programs.Passing},
		{Fields{}, "stream disconnected before completion: error sending request", programs.Passing},
		{Fields{}, `[API Error: {"error":{"code":503,"message":"x"}}]`, programs.Passing},
		{Fields{}, "You exceeded your current quota, please check your plan and billing details. Please retry in 21.4s.", programs.Passing},
		{Fields{Status: 502}, "x", programs.Passing},
		{throttled, "Server is temporarily limiting requests (not your usage limit)", programs.Passing},
		{throttled, "You've reached your Opus limit for this week", limited},
		{throttled, "You're out of usage credits", programs.Credit},
		{throttled, "You've hit your monthly spend limit", programs.Credit},
		{Fields{}, "You've hit your usage limit. Buy more if you are out of credits, or try again in 2 hours.", limited},
		{Fields{Limit: true}, "x", limited},
		{Fields{}, "Quota exceeded. Check your plan and billing details.", programs.Credit},
		{Fields{}, "Login expired · Please run /login", programs.Login},
		{Fields{}, "unexpected status 401 Unauthorized", programs.Login},
		{Fields{Status: 400}, "the field overloaded is unknown", ""},
		{Fields{}, "API Error: 400 bad request", ""},
		{Fields{}, "500 of 529 tests failed", ""},
		{Fields{}, "Prompt is too long", ""},
	} {
		e := c.fields.Read(c.message, time.Unix(1e9, 0))
		if got := cmp.Or(e.Cause, map[programs.EventKind]programs.Cause{programs.Limited: limited}[e.Kind]); got != c.want {
			t.Errorf("%q: got %q, want %q", c.message, got, c.want)
		}
	}
}
