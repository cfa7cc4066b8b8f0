package workspace

import "github.com/rkflow/rkflow/internal/host/git"

// Author is who changes files at some time.
type Author string

// The authors. The values are stored.
const (
	Person  Author = ""        // no step is under way that writes
	Unclear Author = "unclear" // a step or a person, or both: it was written again after the step had ended unseen
	Setup   Author = "setup"
	Tests   Author = "tests"
	Agent   Author = "agent"
	Command Author = "command"
)

// authorOf gives whose a change is while these steps are under way.
func authorOf(writers map[string]Author) Author {
	for _, candidate := range []Author{Command, Agent, Tests, Setup} {
		for _, by := range writers {
			if by == candidate {
				return by
			}
		}
	}
	return Person
}

// mark says what has been settled about a path. A path whose file differs from
// the work, and that has no mark, holds a person's edit that nobody has ruled on.
type mark string

const (
	litter   mark = "litter"   // only the tests have made it
	included mark = "included" // a person has given their edit to the work
	left     mark = "left"     // a person's edit stays out; the run's own changes to the file go in
	tangled  mark = "tangled"  // a person's edit and the run's cannot be told apart
	withheld mark = "withheld" // the whole file stays out, whoever changes it
)

// action is what a change to a file does to the work.
type action int

const (
	ignore  action = iota
	carry          // make the same change
	replace        // take the whole file
)

// sighting is a change to a file, with what is known of it.
type sighting struct {
	git.Change
	by     Author
	mark   mark
	work   git.Entry // the file in the work
	inWork bool      // the work has changed this file
}

// attribute decides what a change does to the work, and gives the path's new mark.
func (s sighting) attribute() (action, mark) {
	switch {
	case s.mark == withheld || s.mark == tangled:
		return ignore, s.mark
	case s.by == Unclear && s.Old.Exists() && s.mark != litter:
		return ignore, tangled
	case (s.by == Person || s.by == Unclear) && s.mark == left:
		return ignore, left
	case s.by == Person || s.by == Unclear:
		return ignore, ""
	case s.by == Setup:
		return ignore, litter
	case s.by != Tests && s.mark == litter:
		return replace, ""
	case s.by != Tests:
		return carry, s.mark
	case s.mark == "" && !s.Old.Exists() && !s.work.Exists():
		return ignore, litter
	case s.inWork && s.work == s.Old: // such as by a formatter
		return carry, s.mark
	}
	return ignore, s.mark
}
