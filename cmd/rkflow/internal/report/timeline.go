package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/usage"
)

// The lanes that are no agent's. Each is also the class of its bars.
const commandLane, personLane, delayLane, stoppedLane = "commands", "you", "waits", "stopped"

type timeline struct {
	Lanes    []*lane
	Ticks    []string
	Squeezed bool
}

type lane struct {
	Name, Kind string
	Busy       time.Duration
	Usage      usage.Usage
	Bars       []bar
}

type bar struct {
	X, Width, Class, Label string
	Step                   *step
}

// Timeline lays the run out in lanes.
func (r *Report) Timeline() (t timeline) {
	scale := r.scale()
	add := func(kind, name, class, label string, start, end time.Time, s *step) *lane {
		i := slices.IndexFunc(t.Lanes, func(l *lane) bool { return l.Name == name && l.Kind == kind })
		if i < 0 {
			i, t.Lanes = len(t.Lanes), append(t.Lanes, &lane{Name: name, Kind: kind})
		}
		const thinnest = 0.3
		l, x := t.Lanes[i], min(scale.place(start), 100-thinnest)
		l.Busy += end.Sub(start)
		label = text.Line(label, 100) + ", " + view.Duration(end.Sub(start))
		l.Bars = append(l.Bars, bar{fmt.Sprintf("%.2f%%", x), fmt.Sprintf("%.2f%%", max(scale.place(end)-x, thinnest)), class, label, s})
		return l
	}
	for _, s := range r.Steps {
		if s.Agent != "" {
			add("agent", s.Agent, s.Tone(), s.Path+" "+s.Word(), s.Start, s.End, s).Usage = r.Usages[s.Agent]
		} else if s.Verb == "run" {
			add(commandLane, commandLane, s.Tone(), s.Path, s.Start, s.End, s)
		}
	}
	for _, w := range r.waits {
		if w.end.After(w.start) {
			add(w.lane, w.lane, "", w.label, w.start, w.end, w.step)
		}
	}
	slices.SortStableFunc(t.Lanes, func(a, b *lane) int {
		order := []string{commandLane, personLane, delayLane, stoppedLane}
		return slices.Index(order, a.Kind) - slices.Index(order, b.Kind)
	})
	layout := "15:04"
	if r.Took() < 10*time.Minute {
		layout = time.TimeOnly
	} else if r.Took() > 24*time.Hour {
		layout = "Mon 15:04"
	}
	for i := range 5 {
		t.Ticks = append(t.Ticks, scale.timeAt(float64(i)*25).Local().Format(layout))
	}
	t.Squeezed = scale.length() < r.Took()
	return t
}

// Tone is the class that colours a step.
func (s *step) Tone() string {
	switch {
	case s.Error != "":
		return "bad"
	case s.Unfinished:
		return "open"
	}
	return "good"
}

// scale maps time to the width of the timeline, in straight pieces.
type scale []point

type point struct {
	time time.Time
	x    time.Duration
}

// scale shortens long waits, or a night spent on one question would leave no room for the work.
func (r *Report) scale() scale {
	var idle [][2]time.Time
	work, until := r.Took(), r.Created
	for _, w := range r.waits {
		if start := slices.MaxFunc([]time.Time{w.start, until}, time.Time.Compare); w.end.After(start) && !w.end.After(r.End) {
			idle, work, until = append(idle, [2]time.Time{start, w.end}), work-w.end.Sub(start), w.end
		}
	}
	s := scale{{r.Created, 0}}
	extend := func(to time.Time, most time.Duration) {
		last := s[len(s)-1]
		s = append(s, point{to, last.x + min(to.Sub(last.time), most)})
	}
	for _, span := range idle {
		extend(span[0], r.Took())
		extend(span[1], max(work/4, time.Second))
	}
	extend(r.End, r.Took())
	return s
}

func (s scale) length() time.Duration { return s[len(s)-1].x }

// place gives a time's place, from 0 to 100.
func (s scale) place(t time.Time) float64 {
	i, _ := slices.BinarySearchFunc(s[1:len(s)-1], t, func(p point, t time.Time) int { return p.time.Compare(t) })
	a, b := s[i], s[i+1]
	x := float64(a.x) + float64(b.x-a.x)*float64(t.Sub(a.time))/float64(max(b.time.Sub(a.time), 1))
	return min(max(100*x/float64(max(s.length(), 1)), 0), 100)
}

// timeAt is the inverse of place.
func (s scale) timeAt(place float64) time.Time {
	x := time.Duration(place / 100 * float64(s.length()))
	i, _ := slices.BinarySearchFunc(s[1:len(s)-1], x, func(p point, x time.Duration) int { return cmp.Compare(p.x, x) })
	a, b := s[i], s[i+1]
	return a.time.Add(time.Duration(float64(b.time.Sub(a.time)) * float64(x-a.x) / float64(max(b.x-a.x, 1))))
}
