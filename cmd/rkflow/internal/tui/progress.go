package tui

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
)

// Interactive reports whether a person is at this process's terminal.
func Interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("CI") == "" && proc.InForeground()
}

// Wanted reports whether progress is to be drawn, and not printed as lines.
func Wanted() bool {
	return Interactive() && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// Progress draws a run on standard error while drive walks it, and takes answers
// to its questions. Ctrl-C ends drive's context. A terminal that goes away does not.
func Progress(ctx context.Context, run *state.Run, drive func(context.Context) error) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	m := &progress{run: run, tree: newTree(), interrupt: interrupt, size: size{80, 24}}
	p := tea.NewProgram(m, tea.WithOutput(os.Stderr), tea.WithoutSignalHandler(), tea.WithFPS(20))
	drawn := make(chan struct{})
	go func() {
		defer close(drawn)
		_, _ = p.Run()
	}()
	err := drive(ctx)
	p.Send(walked{})
	<-drawn
	return err
}

type progress struct {
	run       *state.Run
	interrupt func()
	size      size

	tree     *tree
	seq      uint64
	status   runner.Status
	looked   time.Time
	question *question
	over     bool
}

type (
	tick   struct{}
	walked struct{}
	looked runner.Status
)

func after(d time.Duration) tea.Cmd { return tea.Tick(d, func(time.Time) tea.Msg { return tick{} }) }

func (m *progress) Init() tea.Cmd { return after(0) }

func (m *progress) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.size = size{msg.Width, msg.Height}
		}
	case tick:
		if before := m.seq; m.read() == before && time.Since(m.looked) < m.patience() {
			return m, after(150 * time.Millisecond)
		}
		return m, func() tea.Msg { // it asks tmux, which may be slow
			status, _ := runner.StatusOf(m.run)
			return looked(status)
		}
	case looked:
		m.status, m.looked = runner.Status(msg), time.Now()
		m.question = m.question.follow(m.run, msg.Pending)
		return m, after(150 * time.Millisecond)
	case walked:
		m.read()
		m.over = true
		return m, tea.Quit
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+c":
			m.interrupt()
			return m, nil
		case "ctrl+z":
			return m, tea.Suspend
		case "ctrl+t":
			return m, attach(m.run.ID, "")
		}
	}
	if m.question != nil && m.question.take(msg) {
		m.question = nil
	}
	return m, nil
}

// patience is how long a status stays good. After news in the log, the state of an agent is about to follow.
func (m *progress) patience() time.Duration {
	if time.Since(m.tree.latest) < time.Second {
		return 0
	}
	return time.Second
}

func (m *progress) read() uint64 {
	m.seq, _ = m.run.ReadLog(m.seq, m.tree.add)
	return m.seq
}

// self is rkflow, with arguments.
func self(args ...string) *exec.Cmd {
	path, _ := proc.Self()
	return exec.Command(path, args...)
}

// outcome is what became of a command that a key started.
type outcome string

func attach(run, agent string) tea.Cmd {
	var said strings.Builder
	cmd := self("attach", run, agent)
	cmd.Stderr = &said
	return tea.ExecProcess(cmd, func(err error) tea.Msg {
		if err != nil {
			return outcome(said.String())
		}
		return outcome("")
	})
}

func (m *progress) View() tea.View {
	steps := m.tree.lines(time.Now())
	if m.over {
		return tea.NewView(m.size.frame(last(steps, m.size.height-8)) + "\n")
	}
	s := m.status
	if s.Run == "" {
		return tea.NewView("")
	}
	facts := []string{bold(s.Run), mood(string(s.Status)), time.Since(s.Created).Truncate(time.Second).String()}
	if spent := view.Spent(s); spent != "" {
		facts = append(facts, spent)
	}
	if m.tree.verdict != "" {
		facts = append(facts, "last verdict: "+bold(m.tree.verdict))
	}
	head := []string{strings.Join(facts, faint(" · "))}

	foot := m.agents()
	for _, said := range m.tree.said {
		foot = append(foot, faint("· ")+said)
	}
	if i := slices.IndexFunc(s.Active, func(a state.Activity) bool { return a.Why != "" }); i >= 0 {
		foot = append(foot, wrap(paint(yellow, "… ")+text.Line(s.Active[i].Why, 200), m.size.width)...)
	}
	if m.question != nil {
		foot = append(last(foot, 2), m.question.lines(size{m.size.width, m.size.height - 7})...)
	}
	keys := "Ctrl-T attach · Ctrl-C leave, and let the agents work on"
	if n := len(s.Pending); n > 1 {
		keys = fmt.Sprintf("%d more questions · %s", n-1, keys)
	}
	foot = append(foot, faint(keys))
	return tea.NewView(m.size.frame(slices.Concat(head, last(steps, m.size.height-3-len(foot)), []string{""}, foot)))
}

func (m *progress) agents() (lines []string) {
	const most = 6
	width := 0
	for _, a := range m.status.Agents {
		width = max(width, len(a.Name))
	}
	for _, a := range m.status.Agents {
		doing := ""
		if a.State == "gone" {
			continue
		} else if a.State != "idle" {
			doing = m.tree.doing[a.Name]
		}
		lines = append(lines, pad(text.Safe(a.Name), width)+"  "+faint(pad(a.Program, 9))+mood(pad(a.State, 8))+faint(doing))
	}
	if len(lines) > most {
		lines = append(lines[:most-1], faint(fmt.Sprintf("and %d more agents: rkflow top", len(lines)-most+1)))
	}
	return lines
}
