package failure

import (
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a limit names its zone, and a container may have no zone files

	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

var (
	resetEpoch = lazy.Regexp(`(?:\||"resets_at": ?)(\d{10})\b`)
	resetAfter = lazy.Regexp(`(?i)(?:again|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	resetSpan  = lazy.Regexp(`(?i)([\d.]+) ?(ms|d|h|m|s)`)
	resetAt    = lazy.Regexp(`(?i:again|resets?)(?: at| on)? (?i:(tomorrow|mon|tue|wed|thu|fri|sat|sun)[a-z]*,? (?:at )?)?` +
		`(?:([A-Z][a-z]{2})[a-z]* (\d{1,2})(?:st|nd|rd|th)?\b,?(?: (\d{4}),?)?(?: at)? ?)?` +
		`(?:(\d{1,2})(?::(\d\d))?[ \x{202f}]?(?i:([ap])m)|(\d{1,2}):(\d\d))?(?: \(([\w/+-]+)\)| ([A-Z]{2,4}T|UTC|GMT)\b([+-]\d{1,2})?(?::(\d\d))?)?`)
)

// justPast is how long ago a reset time can be and still mean today's.
const justPast = 15 * time.Minute

// reset reads when a limit ends, or gives the zero time.
func reset(message string, at time.Time) time.Time {
	if m := resetEpoch().FindStringSubmatch(message); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := resetAfter().FindStringSubmatch(message); m != nil {
		units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
		for _, span := range resetSpan().FindAllStringSubmatch(m[1], -1) {
			n, _ := strconv.ParseFloat(span[1], 64)
			at = at.Add(time.Duration(n * float64(units[strings.ToLower(span[2])])))
		}
		return at
	}
	for _, m := range resetAt().FindAllStringSubmatch(message, -1) {
		if m[2]+m[5]+m[8] != "" {
			return clockTime(m, at)
		}
	}
	return time.Time{}
}

// clockTime gives the next time that fits a match of resetAt.
func clockTime(m []string, at time.Time) time.Time {
	weekday, month, day, year := strings.ToLower(m[1]), m[2], number(m[3]), number(m[4])
	hour, minute := number(m[5])%12+number(m[8]), number(m[6]+m[9])
	if strings.EqualFold(m[7], "p") {
		hour += 12
	}
	zone := zoneOf(m[10]+m[11], m[12], m[13], at)
	if zone == nil {
		return time.Time{}
	}
	today := at.In(zone)
	for ahead := -1; ahead <= 366; ahead++ {
		t := time.Date(today.Year(), today.Month(), today.Day()+ahead, hour, minute, 0, 0, zone)
		switch {
		case month != "":
			if t.Format("Jan") == month && t.Day() == day && (year == 0 || year == t.Year()) {
				return t
			}
		case weekday == "tomorrow":
			if ahead == 1 {
				return t
			}
		case t.After(at.Add(-justPast)) && (weekday == "" || weekday == strings.ToLower(t.Format("Mon"))):
			return t
		}
	}
	return time.Time{}
}

// zoneOf gives a named zone, or nil if it is not known. The agent runs on this
// machine, so no name means the local zone.
func zoneOf(name, hours, minutes string, at time.Time) *time.Location {
	if local, _ := at.Zone(); hours == "" && (name == "" || name == local) {
		return at.Location()
	}
	if hours != "" {
		return time.FixedZone(name, number(hours)*3600+number(hours[:1]+minutes)*60)
	}
	american := map[string]int{"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
	if offset, ok := american[name]; ok {
		return time.FixedZone(name, offset*3600)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	return zone
}

// number reads digits that a pattern matched; none are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
