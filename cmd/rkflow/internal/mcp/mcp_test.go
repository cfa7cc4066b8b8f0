package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rkflow/rkflow/internal/test/testrig"
)

// A tool that changes anything needs a thought about the approval policy first.
func TestOnlyTwoToolsChangeAnything(t *testing.T) {
	c := connect(t)
	var writers []string
	for tool, err := range c.session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		input, _ := json.Marshal(tool.InputSchema)
		if tool.OutputSchema == nil || regexp.MustCompile(`"(force|answer|keys?|trust|command|approve)":`).Match(input) {
			t.Errorf("%s takes %s and gives %v", tool.Name, input, tool.OutputSchema)
		}
		if !tool.Annotations.ReadOnlyHint {
			writers = append(writers, tool.Name)
		}
	}
	if !slices.Equal(writers, []string{"rkflow_run_start", "rkflow_send"}) {
		t.Errorf("these tools write: %q", writers)
	}
}

func TestPanes(t *testing.T) {
	c := connect(t)
	p := c.NewPane("s", "sh", "-c", "echo listening on 80; cat")
	c.Run("mux", "name", "-L", "s", p.ID, "web").Want(0)
	c.gives("rkflow_panes", `{}`, `"you":"`+c.own.ID+`"`, `"label":"web"`)
	c.gives("rkflow_wait", `{"target":"web","regex":"on \\d+"}`, `"timed_out":false`, "listening on 80")
	c.gives("rkflow_wait", `{"target":"web","regex":"never","timeout":1}`, `"timed_out":true`, "listening on 80")
	c.gives("rkflow_capture", `{"target":"web"}`, "listening on 80", `"dialog":null`)

	c.Tmux("s", "set", "-p", "-t", p.ID, "@rk_pane_agent_state", fmt.Sprint("active:", time.Now().Unix()))
	c.gives("rkflow_await", `{"targets":["web"],"timeout":1}`, `"report":"running"`)
	c.gives("rkflow_await", `{"targets":["web"],"until":"active"}`, `"report":"active"`)

	c.NewPane("other", "sh", "-c", "echo elsewhere; cat").WaitFor("elsewhere")
	c.gives("rkflow_capture", `{"target":"%0","server":"other"}`, "elsewhere")

	c.refuses("rkflow_capture", `{"target":"nobody"}`, "rkflow_panes")
	c.refuses("rkflow_capture", `{}`, "target")
	c.refuses("rkflow_await", `{"targets":[]}`, "at least one")
	c.refuses("rkflow_await", `{"targets":["web"],"until":"asleep"}`, "asleep")
	c.refuses("rkflow_wait", `{"target":"web","regex":"("}`, "missing closing )")
	c.refuses("rkflow_wait", `{"target":"web","timeout":-1}`, "timeout")
}

const gated = `description: Waits at a gate
inputs: {gate: {}, times: {type: int, default: 1}}
steps:
  - run: until [ -e "$GATE" ]; do sleep 0.05; done
    env: {GATE: "${{ inputs.gate }}"}
  - human: Go on?
outputs: {times: "${{ inputs.times }}"}
`

func TestRuns(t *testing.T) {
	c := connect(t)
	c.Write(c.Home+"/.config/rkflow/gated.yaml", gated)
	gate := c.Gate("gate")
	c.gives("rkflow_runs", `{}`, `"total":0`)
	c.gives("rkflow_flows", `{}`, "Waits at a gate", `"name":"review"`)
	c.refuses("rkflow_run_start", `{"flow":"gated"}`, "gate")
	c.refuses("rkflow_run_status", `{"run":"none"}`, "rkflow_runs")

	var started struct{ Run string }
	text := c.gives("rkflow_run_start", fmt.Sprintf(`{"flow":"gated","inputs":{"gate":%q,"times":"3"}}`, gate.Path), `"status":"running"`)
	if err := json.Unmarshal([]byte(text), &started); err != nil {
		t.Fatal(err)
	}
	run := fmt.Sprintf(`{"run":%q}`, started.Run)
	c.gives("rkflow_run_wait", fmt.Sprintf(`{"run":%q,"timeout":1}`, started.Run), `"status":"running"`)
	gate.Open()
	c.gives("rkflow_run_wait", run, `"status":"waiting"`, "Go on?")
	c.Run("answer", started.Run, "yes").Want(0)
	c.gives("rkflow_run_wait", run, `"status":"done"`, `"outputs":{"times":3}`)
	c.gives("rkflow_run_status", run, `"status":"done"`)
	c.gives("rkflow_run_log", run, "Go on?")
	c.gives("rkflow_runs", `{}`, started.Run)
}

func TestARepositorysFlowNeedsAPersonsTrust(t *testing.T) {
	c := connect(t)
	path := c.Write(".rkflow/mine.yaml", "steps: [{log: one}]")
	c.refuses("rkflow_run_start", `{"flow":"mine"}`, "has not trusted")
	c.refuses("rkflow_run_start", fmt.Sprintf(`{"flow":%q}`, path), "a path is not taken")
	c.refuses("rkflow_run_start", `{"flow":"mine","trust":true}`, "trust")
	c.gives("rkflow_runs", `{}`, `"total":0`)

	c.Run("run", "mine", "--trust").Want(0)
	c.gives("rkflow_run_start", `{"flow":"mine"}`, `"flow":"mine"`)
	c.Write(path, "steps: [{log: two}]")
	c.refuses("rkflow_run_start", `{"flow":"mine"}`, "has not trusted")
}

// Close fails unless the server exits by itself, which it does only once its calls have ended.
func TestWaitsAreCancelled(t *testing.T) {
	c := connect(t)
	c.Tmux("s", "set", "-p", "-t", "%0", "@rk_pane_agent_state", fmt.Sprint("active:", time.Now().Unix()))
	for tool, arguments := range map[string]string{
		"rkflow_wait":  `{"target":"%0","regex":"never"}`,
		"rkflow_await": `{"targets":["%0"]}`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		result, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s gave %+v, %v", tool, result, err)
		}
	}
	c.gives("rkflow_panes", `{}`, "%0")
}

func TestServerEndsDuringAWait(t *testing.T) {
	for _, how := range []string{"closed input", "SIGTERM"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			r := testrig.New(t)
			r.NewPane("s", "cat")
			input, requests, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer input.Close()
			defer requests.Close()
			cmd := r.Rkflow("mcp", "-L", "s")
			cmd.Stdin = input
			p := r.Launch(cmd)
			_, _ = io.WriteString(requests, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"rkflow_wait","arguments":{"target":"%0","regex":"never","timeout":50}}}
{"jsonrpc":"2.0","id":3,"method":"ping"}
`)
			r.Wait("the answer to the ping", func() bool { return strings.Contains(p.Stdout(), `"id":3`) })
			if how == "SIGTERM" {
				p.Signal(syscall.SIGTERM)
			} else {
				requests.Close()
			}
			for line := range strings.Lines(p.Wait().Want(0).Stdout) {
				if !strings.HasPrefix(line, `{"jsonrpc":"2.0"`) || strings.Contains(line, `"timed_out":true`) {
					t.Errorf("the server printed %s", line)
				}
			}
		})
	}
}

func TestAgentsThatCannotHaveTheTools(t *testing.T) {
	t.Parallel()
	r := testrig.New(t)
	for keys, want := range map[string]string{
		"command: [cat]":              "does not know how",
		"use: shell":                  "does not know how",
		`pane: "%0"`:                  "running already",
		"use: gemini, command: [cat]": "gemini takes no MCP server for one launch",
		`use: "${{ 'gemini' }}"`:      "gemini takes no MCP server for one launch",
	} {
		r.Write("f.yaml", "agents: {a: {mcp: true, "+keys+"}}\nsteps: [{spawn: a}]")
		if got := r.Run("run", "f.yaml").Want(1).Stderr; !strings.Contains(got, "a cannot have mcp: true") || !strings.Contains(got, want) {
			t.Errorf("%s: %s", keys, got)
		}
	}
}
