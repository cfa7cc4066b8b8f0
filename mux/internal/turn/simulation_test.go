package turn

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

var (
	schedules = flag.Uint64("schedules", 100_000, "how many schedules the simulation tries")
	onlySeed  = flag.Uint64("seed", 0, "the one schedule to try, with a trace")
)

// schedule is a seeded turn, with all that goes wrong in it.
type schedule struct {
	*world
	random   *rand.Rand
	reply    string // the agent's answer to the task; "" if it never gives one
	requests int
	down     bool // the runner is to die now, and miss what a person does
	troubled bool // something happens that may rightly fail the turn, or need a person
}

func (s *schedule) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// upTo gives short times more often than long ones.
func (s *schedule) upTo(most time.Duration) time.Duration {
	f := s.random.Float64()
	return time.Duration(f * f * f * float64(most))
}

func newSchedule(seed uint64) *schedule {
	s := &schedule{random: rand.New(rand.NewPCG(seed, 0)), reply: "the final answer"}
	s.world = newWorld([]kind{readable, readable, readable, unhooked, hooked, stating}[s.random.IntN(6)])
	s.planWork()
	s.planFaults()
	s.planPerson()
	return s
}

func (s *schedule) planWork() {
	moves := []move{think(s.upTo(5 * time.Second))}
	for s.readable() && s.oneIn(4) {
		s.requests++
		moves = append(moves, request(fmt.Sprint("ls ", s.requests)), think(s.upTo(time.Second)))
	}
	switch n := s.random.IntN(16); {
	case n == 0 && s.kind != stating:
		s.reply, moves = "", append(moves, stopWith(programs.Event{Kind: programs.Failed, Text: "API error"}))
	case n == 1:
		s.reply, moves = "", append(moves, die)
	case n == 2 && s.kind == readable:
		moves = append(moves, background("the tests are running"), wokenAfter(s.upTo(3*time.Minute)+time.Duration(s.random.IntN(2))*timings.Wake), think(s.upTo(5*time.Second)), say(s.reply))
	case n == 3 && s.kind == readable:
		moves = append(moves, background(s.reply))
	case n == 4 && s.kind == readable:
		moves = append(moves, sentBack("an early answer", s.upTo(time.Minute)), say(s.reply))
	default:
		moves = append(moves, say(s.reply))
	}
	s.work, s.troubled = [][]move{moves}, s.reply == ""
}

func (s *schedule) planFaults() {
	s.lag, s.chips, s.hooksEarly = s.upTo(3*time.Second), s.readable() && s.oneIn(3), s.oneIn(2)
	if s.oneIn(6) {
		s.swallows = 1 + s.random.IntN(2)
	}
	if s.oneIn(30) && s.readable() { // a paste is lost
		s.deafTo, s.troubled = s.now.Add(time.Second), true
	}
	if s.oneIn(30) { // it exits at any time
		s.troubled = true
		s.after(s.upTo(3*time.Second), func() { s.gone = true })
	}
	if s.oneIn(50) { // its Enter needs nudging, and it is slow to show that
		s.lag, s.swallows = 3*time.Second-s.upTo(2*time.Second), 1
	}
	loses := s.kind == readable && s.oneIn(3)
	s.hookLag = func(programs.Event) (time.Duration, bool) {
		return s.upTo(400 * time.Millisecond), loses && s.oneIn(2)
	}
	s.sluggish = time.Second - s.upTo(time.Second)
	s.refuse = func() bool { return s.oneIn(12) }
	points, first, often := 0, s.random.IntN(40), s.oneIn(4)
	s.crash = func() (time.Duration, bool) {
		if points++; s.down {
			s.down = false
			return s.upTo(time.Minute), true
		}
		return s.upTo(3 * time.Second), points == first || often && points < 100 && s.oneIn(8)
	}
}

// planPerson has somebody use the pane. They act only while the program has read all its input: nothing can win that race.
func (s *schedule) planPerson() {
	s.person = func(q Question) string {
		if q.Kind == "unknown_fate" && s.given(task) == 0 {
			return "rerun"
		}
		return q.Choices[len(q.Choices)-1]
	}
	act := func(in time.Duration, do func()) {
		s.after(in, func() {
			if s.unread == 0 && !s.gone {
				s.down = s.oneIn(2)
				do()
			}
		})
	}
	switch n := s.random.IntN(10); {
	case n == 0: // a draft, which they clear or send
		s.draft = theirs
		s.after(s.upTo(20*time.Second), func() {
			if s.draft != theirs {
				return
			}
			if s.draft = ""; s.readable() && s.oneIn(2) {
				s.take(theirs)
			}
		})
	case n == 1 && s.readable():
		s.troubled = true
		act(s.upTo(5*time.Second), func() { s.draft += theirs })
		s.after(time.Minute, func() { s.draft = strings.ReplaceAll(s.draft, theirs, "") })
	case n == 2 && s.readable():
		s.troubled = true
		act(s.upTo(8*time.Second), func() {
			if s.escape(); s.draft == "" && s.oneIn(2) {
				s.take(theirs)
			}
		})
	case n == 3 && s.readable():
		act(s.upTo(4*time.Second), func() {
			if s.dialog != nil {
				s.pick(0)
			}
		})
	}
}

// broken runs the schedule, and says which of promises 1 to 3 it broke. The model's agent watches over promise 2.
func (s *schedule) broken() string {
	out := s.turn()
	s.sleep(time.Minute) // input that is still on its way counts too
	switch given := s.given(task); {
	case s.fault != "":
		return s.fault
	case given > 1:
		return fmt.Sprint("the prompt was given ", given, " times")
	case out.Ending == Replied && given == 0:
		return "the turn has a reply, and the prompt was lost"
	case s.gone && out.Text == "an early answer": // it died before its stop hook could send it back, so that is its last word
	case out.Ending == Replied && out.Text != s.reply:
		return fmt.Sprintf("%q was taken for the reply", out.Text)
	case len(s.choices) > s.requests || slices.Contains(s.choices, "No"):
		return fmt.Sprint("its dialogs were answered with ", s.choices)
	case !s.troubled && !strings.Contains(s.draft, theirs) && strings.TrimSpace(s.draft) != "":
		return fmt.Sprintf("%q was left in the input box", s.draft)
	case !s.troubled && len(s.asked) > 0:
		return fmt.Sprint("a person was asked for no reason: ", s.asked)
	case !s.troubled && out.Ending != Replied:
		return fmt.Sprintf("a good turn ended as %s: %s", out.Ending, out.Text)
	}
	return ""
}

func TestSimulation(t *testing.T) {
	check := func(t *testing.T, seed uint64) {
		if newSchedule(seed).broken() != "" || seed == *onlySeed {
			s := newSchedule(seed)
			s.tracing = true
			if fault := s.broken(); fault != "" {
				t.Fatalf("-seed %d: %s\n%s", seed, fault, strings.Join(s.trace, " "))
			}
			t.Log(s.trace)
		}
	}
	if *onlySeed != 0 {
		check(t, *onlySeed)
		return
	}
	gc := debug.SetGCPercent(2000) // its heap is tiny, and would be collected all the time
	t.Cleanup(func() { debug.SetGCPercent(gc) })
	const parts = 4
	for part := range uint64(parts) {
		t.Run(fmt.Sprint(part), func(t *testing.T) {
			t.Parallel()
			for seed := 1 + part; seed <= *schedules; seed += parts {
				check(t, seed)
			}
		})
	}
}
