package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// TestCommandsInTheDocs runs each page's rkflow commands, in order, in a world that has what they name,
// and holds each to its entry in examples.
func TestCommandsInTheDocs(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../../../docs/*.md")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```")
	unused := maps.Clone(examples)
	for _, page := range append(pages, "../../../README.md") {
		data, _ := os.ReadFile(page)
		var lines []string
		for _, block := range blocks.FindAllStringSubmatch(string(data), -1) {
			for line := range strings.Lines(block[1]) {
				if strings.HasPrefix(line, "rkflow ") {
					lines = append(lines, line)
					command, _ := splitExample(line)
					delete(unused, command)
				}
			}
		}
		if len(lines) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			r := newRig(t)
			world := docsWorld{r, r.furnish(strings.Join(lines, ""))}
			for _, line := range lines {
				if strings.Contains(line, "%5") || strings.Contains(line, " reviewer ") {
					r.Wait("the agent to be free", func() bool {
						busy := r.Run("jobs").Stdout + r.Run("msg", "status").Stdout + r.Run("agents").Stdout
						return !slices.ContainsFunc([]string{"queued", "running", "delivering", "active"}, func(w string) bool { return strings.Contains(busy, w) })
					})
				}
				world.try(line)
			}
			for _, run := range strings.Split(strings.TrimSpace(r.Run("runs").Stdout), "\n")[1:] {
				r.Run("cancel", strings.Fields(run)[0]) // a detached one may still be going
			}
			r.Wait("the worker to end", func() bool { return !r.Exists(r.State + "/worker.pending") })
		})
	}
	equal(t, "examples that no page has", slices.Sorted(maps.Keys(unused)), nil)
}

// docsWorld is where a page's commands run. claude is the builder, and the agent in pane %5.
type docsWorld struct {
	rig
	claude *testrig.Agent
}

// toolLog is the file in which the stand-ins for go and make note their calls.
func (r rig) toolLog() string { return r.Root + "/tools.log" }

func splitExample(line string) (command, comment string) {
	command, comment, _ = strings.Cut(strings.TrimPrefix(line, "rkflow "), " # ")
	return strings.TrimSpace(command), strings.TrimSpace(comment)
}

// try runs a line of the docs, and checks what it prints and does.
func (w docsWorld) try(line string) {
	command, comment := splitExample(line)
	want, found := examples[command]
	if !found {
		w.t.Fatalf("add to examples what this prints and does: %s", command)
	}
	if want.before != nil {
		want.before(w)
	}
	result := w.Exec(w.Command("bash", "-c", line)).Want(0)
	if !regexp.MustCompile("(?m)"+want.prints).MatchString(result.Stdout) || !regexp.MustCompile("(?m)"+want.notes).MatchString(result.Stderr) {
		w.t.Errorf("want %#q on stdout and %#q on stderr: %s", want.prints, want.notes, result)
	}
	first, _, _ := strings.Cut(result.Stdout, "\n")
	if want.quoted && !slices.Contains(strings.Split(comment, ", or "), strings.Join(strings.Fields(first), " ")) {
		w.t.Errorf("the page says that it prints %q: %s", comment, result)
	}
	if want.did != nil {
		want.did(w, result)
	}
}

// furnish makes the programs, files, runs and panes that the commands name, and gives the agent.
func (r rig) furnish(commands string) *testrig.Agent {
	r.Link("rkflow", testrig.Bin(r.t))
	for _, tool := range []string{"go", "make"} {
		r.Write(r.Tools+"/"+tool, fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >>%s\n", tool, r.toolLog()))
	}
	r.Write(r.Tools+"/npm", "#!/bin/sh\necho Listening on 3000\n")
	claude := r.Agent("claude", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Write: map[string]string{"made.txt": "{{n}}"}, Tokens: 1000}})
	claude.Install("claude")
	codex := r.Agent("codex", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "VERDICT: approve"}})
	r.Write(r.Root+"/real/claude", fmt.Sprintf("#!/bin/sh\n[ \"${RKFLOW_AGENT##*.}\" = reviewer ] && exec rkflow scripted %s \"$@\"\nexec %s/claude \"$@\"\n", codex.Script, r.Tools))
	// The scripted agent can play only Claude Code, so the reviewer is one too.
	r.Write(r.Root+"/real/rkflow", fmt.Sprintf("#!/bin/sh\n[ \"$1 $2\" = 'run review' -o \"$1 $2\" = 'run ship' ] && set -- \"$@\" --agent reviewer=claude\nexec %s/rkflow \"$@\"\n", r.Tools))
	r.Setenv("PATH", r.Root+"/real:"+r.Getenv("PATH"))
	r.Write("prompt.md", "A prompt\n")
	r.Git("add", "-A")
	r.Git("commit", "-qm", "Add a prompt")
	r.Run("run", r.flow("steps: [log: x]"), "--id", "my-run").Want(0)
	if !strings.Contains(commands, "%5") {
		return claude
	}
	r.Run("setup", "claude", "--yes").Want(0)
	r.Run("mux", "new", "work").Want(0)
	for id := range 10 {
		argv := []string{"bash", "--norc"}
		if id == 5 {
			argv = slices.Concat([]string{"bash", "-c", `exec -a claude "$@"`, "-"}, claude.Argv(), []string{"--settings", r.Home + "/.claude/settings.json"})
		}
		if pane := r.NewPane("default", argv...); id == 1 || id == 9 {
			r.Tmux("default", "set", "-p", "-t", pane.ID, "@rk_pane_agent_state", "idle:1:"+pane.Format("#{pane_pid}"))
		}
	}
	claude.WaitFor(scripted.Ready, 1)
	r.Run("mux", "send", "%5", "Start.", "--await").Want(0)
	for label, pane := range map[string]string{"build": "%2", "server": "%3", "reviewer": "%5"} {
		r.Run("mux", "name", pane, label).Want(0)
	}
	return claude
}
