// Package failure tells what kind of error an agent has reported, and when a usage limit ends.
package failure

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/mux/internal"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

var usageLimit = sync.OnceValue(func() *regexp.Regexp {
	var patterns []string
	for _, agent := range internal.Footprints() {
		patterns = append(patterns, agent.LimitPatterns...)
	}
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
})

// status stands before an HTTP status in a message. A bare number may be anything.
const status = `(?:API Error|HTTP|status(?: code)?|"code"|rejected)\W{1,4}`

var (
	throttle = lazy.Regexp(`(?i)not your usage limit|please retry in [\d.]+m?s\b`)
	credit   = lazy.Regexp(`(?i)out of (?:usage )?credits|credit balance|credit limit|spend(?:ing)? limit|insufficient[ _](?:quota|balance|credits|funds)|billing details|` + status + `402\b`)
	login    = lazy.Regexp(`(?i)login expired|not logged in|run /login|(?:log|sign) ?in again|(?:invalid|incorrect) api key|api key (?:not valid|expired)|` +
		`authentication[ _](?:error|failed)|token (?:has )?(?:expired|been revoked)|could not be refreshed|` + status + `401\b`)
	passing = lazy.Regexp(`(?i)overloaded|at capacity|high demand|too many requests|rate[ _-]?limit|(?:service|temporarily) unavailable|bad gateway|internal server error|` +
		`(?:request|connection|gateway) time(?:d )?out|connection (?:error|refused|reset|failed|lost)|unable to connect|cannot connect|fetch failed|network error|` +
		`stream disconnected|socket hang up|\bE(?:CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN)\b|` + status + `(?:408|429|5\d\d)\b`)
)

// Fields is what a program says of an error beside its message. Any may be zero.
type Fields struct {
	Cause  programs.Cause // what its own code for the error means
	Status int            // of the HTTP response
	Limit  bool           // its code says that this is a usage limit
	Until  time.Time      // when that ends
}

// Read goes by an error's message alone, which was written at the time given.
func Read(message string, at time.Time) programs.Event { return Fields{}.Read(message, at) }

// Read gives a Failed or a Limited event. Programs have one code for a throttle, a usage limit and
// an empty account, so the words tell those apart. For the rest, the fields outweigh the words.
func (f Fields) Read(message string, at time.Time) programs.Event {
	e := programs.Event{Kind: programs.Failed, Text: message}
	until := cmp.Or(f.Until, reset(strings.Join(strings.Fields(message), " "), at))
	switch {
	case throttle().MatchString(message):
		e.Cause = programs.Passing
	case credit().MatchString(message) && until.IsZero(): // a limit that ends by itself may offer credit too
		e.Cause = programs.Credit
	case f.Limit || usageLimit().MatchString(message):
		e.Kind, e.Until = programs.Limited, until
	case f.Cause != "":
		e.Cause = f.Cause
	case f.Status != 0:
		e.Cause = causeOf(f.Status)
	case login().MatchString(message):
		e.Cause = programs.Login
	case passing().MatchString(message):
		e.Cause = programs.Passing
	}
	return e
}

func causeOf(status int) programs.Cause {
	switch {
	case status == 401:
		return programs.Login
	case status == 402:
		return programs.Credit
	case status == 408, status == 429, status >= 500:
		return programs.Passing
	}
	return ""
}
