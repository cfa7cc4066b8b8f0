package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Top shows every run and its agents until the person leaves.
func Top(home state.Home) error {
	_, err := tea.NewProgram(&top{lookout: &runner.Lookout{Home: home}, size: size{80, 24}}, tea.WithFPS(20)).Run()
	return err
}

type top struct {
	lookout *runner.Lookout
	size    size

	survey
	chosen     place
	question   *question // while it is being answered
	steering   *steering
	cancelling string // the run whose cancel waits for a yes
	said       string
}

// place is a row: a run, or one of its tasks or agents.
type place struct{ run, task, agent string }

type row struct {
	place
	status runner.Status
	agent  agent.Standing // of a run's or a task's row, the one that most needs looking at
	task   state.Task
}

// survey is one look at everything.
type survey struct {
	rows    []row
	preview string
	of      place
	err     error
	timed   bool
}

func (m *top) Init() tea.Cmd { return m.look(true) }

func (m *top) look(timed bool) tea.Cmd {
	chosen := m.chosen
	return func() tea.Msg {
		s := survey{timed: timed}
		var statuses []runner.Status
		statuses, s.err = m.lookout.Overview()
		for _, status := range statuses {
			agents := slices.DeleteFunc(slices.Clone(status.Agents), func(a agent.Standing) bool { return a.State == "gone" })
			agent.ByUrgency(agents)
			s.rows = append(s.rows, row{place: place{run: status.Run}, status: status})
			if len(agents) > 0 {
				s.rows[len(s.rows)-1].agent = agents[0]
			}
			for _, task := range status.Tasks {
				r := row{place: place{run: status.Run, task: task.Path}, status: status, task: task}
				own := func(a agent.Standing) bool { return strings.HasPrefix(a.Name, task.Path+".") }
				if i := slices.IndexFunc(agents, own); i >= 0 {
					r.agent = agents[i]
				}
				s.rows, agents = append(s.rows, r), slices.DeleteFunc(agents, own)
			}
			for _, a := range agents {
				s.rows = append(s.rows, row{place: place{run: status.Run, agent: a.Name}, status: status, agent: a})
			}
		}
		if r := s.row(chosen); r.agent.Socket != "" {
			s.preview, _ = tmux.Client{Socket: r.agent.Socket}.Capture(r.agent.Pane, 0, false)
			s.of = r.place
		}
		return s
	}
}

func (s survey) index(p place) int {
	if i := slices.IndexFunc(s.rows, func(r row) bool { return r.place == p }); i >= 0 {
		return i
	}
	return max(0, slices.IndexFunc(s.rows, func(r row) bool { return r.run == p.run }))
}

func (s survey) row(p place) (r row) {
	if len(s.rows) > 0 {
		r = s.rows[s.index(p)]
	}
	return r
}

func (m *top) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = size{msg.Width, msg.Height}
	case tick:
		return m, m.look(true)
	case survey:
		m.survey = msg
		r := m.row(m.chosen)
		if m.chosen = r.place; m.question != nil && m.question.follow(m.question.run, r.status.Pending) != m.question {
			m.question = nil
		}
		if msg.timed {
			return m, after(500 * time.Millisecond)
		}
	case outcome:
		m.said = text.Line(string(msg), 300)
		return m, m.look(false)
	case tea.PasteMsg:
		if m.steering != nil {
			return m, m.steer(msg)
		}
	case tea.KeyPressMsg:
		if key := msg.String(); key == "ctrl+c" {
			return m, tea.Quit
		} else if m.steering != nil {
			return m, m.steer(msg)
		} else if m.question == nil {
			return m, m.press(key)
		} else if key == "esc" {
			m.question = nil
		}
	}
	if m.question != nil && m.question.take(msg) {
		if m.said = "answered"; !m.question.run.HasRunner() {
			m.said = "answered; r resumes the run"
		}
		m.question = nil
		return m, m.look(false)
	}
	return m, nil
}

func (m *top) press(key string) tea.Cmd {
	r, cancelling := m.row(m.chosen), m.cancelling
	m.said, m.cancelling = "", ""
	switch {
	case key == "y" && cancelling != "":
		return background(cancelling, "cancel", "--", cancelling)
	case key == "q":
		return tea.Quit
	case r.run == "" || cancelling != "":
		return nil
	}
	switch key {
	case "up", "k":
		m.chosen = m.rows[max(0, m.index(m.chosen)-1)].place
		return m.look(false)
	case "down", "j":
		m.chosen = m.rows[min(len(m.rows)-1, m.index(m.chosen)+1)].place
		return m.look(false)
	case "enter":
		if run, err := m.lookout.Home.Run(r.run); err == nil {
			m.question = m.question.follow(run, r.pending())
		}
		if m.question == nil {
			m.said = "nothing is waiting for an answer here"
		}
	case "a":
		return attach(r.run, r.agent.Name)
	case "p":
		return background(r.run, "pause", "--", r.run)
	case "r":
		return background(r.run, "resume", "--detach", "--", r.run)
	case "t":
		if m.steering = (&steering{command: "tell", place: r.place}); r.place.task != "" {
			m.steering.agent = r.place.task
		}
	case "w":
		m.steering = newRewind(r)
	case "c":
		m.cancelling = r.run
	}
	return nil
}

// pending gives the questions of a run, or of one of its agents.
func (r row) pending() []runner.Pending {
	return slices.DeleteFunc(slices.Clone(r.status.Pending), func(p runner.Pending) bool {
		return r.place.agent != "" && p.Agent != r.place.agent || r.place.task != "" && !strings.HasPrefix(p.Step, r.place.task+".")
	})
}

// background runs a command of rkflow's, and shows its complaint if it has one.
func background(run string, args ...string) tea.Cmd {
	return func() tea.Msg {
		said, err := self(args...).CombinedOutput()
		if _, complaint, found := strings.Cut(string(said), "Error: "); err != nil && found {
			return outcome(complaint)
		}
		return outcome(map[string]string{"pause": "paused ", "resume": "resumed ", "cancel": "cancelled ", "tell": "told ", "rewind": "rewound "}[args[0]] + run)
	}
}
