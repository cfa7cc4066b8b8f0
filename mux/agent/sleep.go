package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// An agent with a SleepAfter has its process ended once it has been idle for so long, and its next use launches it again.
// A run that waits may have no runner, so the clock is a timer in the run's tmux server, which calls Timer.
// A step holds the agent's lock shared while it uses the agent, and Timer holds it alone.

// TimerCommand is the subcommand that runs [Timer].
const TimerCommand = "sleep-timer"

// wakeNow, in the place of a timer's name, has Timer launch the agent.
const wakeNow = "wake"

// Asleep is the state of such an agent.
const Asleep = "asleep"

// useLock gives an agent's lock. Its file's time is that of the last use.
func (c *Crew) useLock(name string) *flock.Flock {
	return flock.New(c.Run.Path("use-" + turn.Digest(name) + ".lock"))
}

// keepAwake keeps an agent from falling asleep until done is called. A timer may be left from a run's earlier settings.
func (c *Crew) keepAwake(spec Spec) (done func()) {
	lock := c.useLock(spec.Name)
	_ = lock.RLock() // where that fails, so does Timer's
	return func() {
		_ = os.Chtimes(lock.Path(), time.Time{}, time.Now())
		_ = lock.Close()
	}
}

// setTimer has tmux call Timer for a launch after a time.
func (c *Crew) setTimer(r Record, after time.Duration) error {
	if r.SleepAfter <= 0 || r.Adopted || r.Shell {
		return nil
	}
	script, err := timerScript(c.Run, r.Name, r.timer())
	if err != nil {
		return err
	}
	return tmux.Client{Socket: r.Socket}.Do(tmux.Command{"run-shell", "-b", "-d", strconv.FormatFloat(after.Seconds(), 'f', 3, 64), script})
}

// timerScript calls Timer. It hides any output or failure, which tmux would show over an agent's pane.
func timerScript(run *state.Run, agent, timer string) (string, error) {
	self, err := proc.Self()
	return tmux.Literal(sh.Quote(self, TimerCommand, string(run.Home), run.ID, agent, timer) + " >/dev/null 2>&1 || true"), err
}

// timer names the timer that counts for a record. Another launch, or another SleepAfter, has its own.
func (r Record) timer() string { return r.Token + "/" + r.SleepAfter.String() }

// Timer ends an agent's process if nothing is lost by that, and else sets the timer again. Its arguments are those of timerScript.
func Timer(args []string, prices usage.Prices) error {
	if len(args) != 4 {
		return errors.New(TimerCommand + " is for rkflow's own use")
	}
	run, err := state.Home(args[0]).Run(args[1])
	if err != nil {
		return err
	}
	c := &Crew{Run: run, Bell: new(state.Bell), Prices: prices}
	if args[3] == wakeNow {
		return c.wake(args[2])
	}
	lock := c.useLock(args[2])
	defer lock.Close()
	alone, _ := lock.TryLock()
	r, _, err := records.Read(run.File, args[2])
	if err != nil || r.Ended || r.timer() != args[3] {
		return err
	}
	wait := max(r.SleepAfter, turn.Sweep)
	if alone && r.Pane.ID != "" {
		if left, err := c.sleep(r); err == nil {
			wait = left
		}
	}
	if wait == 0 {
		return nil
	}
	return c.setTimer(r, wait)
}

// sleep gives how long to wait before another try, or 0 if the agent's process is no more.
func (c *Crew) sleep(r Record) (time.Duration, error) {
	x, o, sleeper, err := c.observeSleeper(r)
	if err != nil || o.Pane.Gone {
		return 0, err
	}
	wait, why := sleeper.Wait(x.machine.Target, o, time.Now())
	if wait == 0 {
		// The mark comes first: an agent that is gone without it has died.
		if _, err := records.Change(c.Run.File, r.Name, func(r *Record) { r.Asleep = true }); err != nil {
			return 0, err
		}
		look := x.terminal.Last
		removed, err := x.server().RemoveIf(look.Pane, look.Unchanged().And("#{window_active_clients}#{pane_in_mode}", "00"))
		if err != nil {
			return 0, err
		} else if !removed {
			wait, why = sleeper.Retry(x.machine.Target), "a person has its pane open"
		}
	}
	if wait > 0 && !r.Asleep && (why == "" || why == r.Awake) {
		return wait, nil
	}
	defer c.Run.Ring(state.Logged)
	return wait, c.Run.Update(func(tx *state.Tx) error {
		r, _ := records.Get(tx, r.Name)
		entry := state.Entry{Kind: state.AgentChanged, Agent: r.Name, Verb: r.Program, Text: "sleeps until its next use"}
		if wait > 0 {
			entry.Text = "stays awake: " + why
		}
		if wait == 0 || why != "" && why != r.Awake {
			state.Log(tx, entry)
		}
		r.Asleep, r.Awake = wait == 0, cmp.Or(why, r.Awake)
		records.Put(tx, r.Name, r)
		return nil
	})
}

func (c *Crew) observeSleeper(r Record) (x *exchange, o turn.Observation, s turn.Sleeper, err error) {
	s = turn.Sleeper{After: r.SleepAfter, Used: r.Launched}
	if info, err := os.Stat(c.useLock(r.Name).Path()); err == nil && info.ModTime().After(s.Used) {
		s.Used = info.ModTime()
	}
	var spec Spec
	var events []turn.Event
	err = c.Run.View(func(tx *state.Tx) error {
		spec, _ = specs.Get(tx, r.Name)
		for _, e := range eventsOf(r.Name).All(tx, "") {
			if !e.Time.Before(r.Launched) {
				events = append(events, turn.Event(e))
			}
		}
		last, _ := sents.Get(tx, r.Name)
		for _, key := range []string{r.Latest, last.Exchange} {
			j, _ := journals.Get(tx, key)
			s.Expected = s.Expected || j.Parcel != nil && j.Token == r.Token
		}
		return nil
	})
	if err == nil {
		x, err = c.exchange(Turn{Agent: spec, Desk: &desk.Desk{}}, turn.Prompt{Goal: turn.Watch, Key: r.Name + "/sleep", Text: "no prompt"})
	}
	if err == nil {
		err = x.bind()
	}
	if err == nil {
		err = x.look(&o)
	}
	if err != nil {
		return x, o, s, err
	}
	o.Hooks = append(events, o.Hooks...)
	s.Saved = x.agent.saved()
	for _, pid := range x.agent.processes() {
		if !slices.Contains(x.agent.Helpers, pid) && (x.agent.Warm || x.agent.Prompts) && !proc.Dead(pid) {
			s.Child = proc.TreeOf(pid).Name
		}
	}
	return x, o, s, nil
}

// saved reports whether another launch would know all that this one does.
func (r Record) saved() bool {
	if r.Turns == 0 {
		return !r.Prompts && !r.program().Traits().Unhooked // only a hook would tell of a person's prompt
	}
	_, missing := os.Stat(r.Transcript)
	return (r.program().Traits().Resumes || r.Resumes) && r.Session != "" && (r.Transcript == "" || missing == nil)
}

// processes lists those that the end of an agent's pane would end.
func (r Record) processes() []int {
	return slices.Concat(proc.TableBelow(r.Pane.PID).Below(r.Pane.PID), proc.Followers(r.Pane.PID))
}

// noteHelpers notes an agent's processes before its first prompt can have started any.
func (r *Record) noteHelpers() {
	if r.SleepAfter > 0 && r.Pane.PID != 0 {
		r.Helpers = r.processes()
	}
}

// Wake starts a sleeping agent for a person, and gives how it then stands. The run's tmux server does that,
// so that the agent gets a runner's environment, and not that of the person's shell.
func Wake(run *state.Run, name string) (Standing, error) {
	h, _, err := homes.Read(run.File, "server")
	if err != nil {
		return Standing{}, err
	}
	server := mux.At(run.Home, h.Socket)
	if err := server.Verify(h.Nonce); err != nil {
		return Standing{}, fmt.Errorf("%s is asleep, and comes back at its next step after `rkflow resume %s`: %w", name, run.ID, err)
	}
	script, err := timerScript(run, name, wakeNow)
	if err == nil {
		err = server.Tmux.Within(30*time.Second, tmux.Command{"run-shell", script})
	}
	if err != nil {
		return Standing{}, err
	}
	s, err := Choose(run, name)
	if err == nil && s.State == Asleep {
		err = fmt.Errorf("%s is still asleep; see `rkflow log %s`", name, run.ID)
	}
	return s, err
}

// wake launches a sleeping agent, unless a step has done so meanwhile.
func (c *Crew) wake(name string) error {
	lock := c.useLock(name)
	defer lock.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if alone, _ := lock.TryLockContext(ctx, 20*time.Millisecond); !alone {
		return nil
	}
	r, _, err := records.Read(c.Run.File, name)
	if err != nil || !r.Asleep || r.Ended {
		return err
	}
	spec, _, err := specs.Read(c.Run.File, name)
	if _, gone := c.find(r); err != nil || !errors.Is(gone, mux.ErrGone) {
		return err
	}
	defer c.Run.Ring(state.Logged)
	if _, failed := c.launch(spec, r, r.Early); failed != nil {
		return c.Run.Update(func(tx *state.Tx) error {
			state.Log(tx, state.Entry{Kind: state.Said, Agent: name, Text: failed.Error()})
			return nil
		})
	}
	return nil
}

// awaitStart waits until an agent that has been started again shows what it showed before. A step that looks would else see it start.
func (w watcher) awaitStart() error {
	start := time.Now()
	err := w.until(context.Background(), func(sight turn.Sight) (bool, error) {
		return sight.Started || w.pane.Reading.Dialog != nil || time.Since(start) > w.machine.Timings.Take, nil
	})
	if errors.Is(err, mux.ErrGone) {
		return nil // the step's own look reports that
	}
	return err
}
