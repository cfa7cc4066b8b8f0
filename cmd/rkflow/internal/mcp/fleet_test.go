package mcp_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
)

func TestMessages(t *testing.T) {
	c := connect(t)
	gate := c.Gate("turn")
	a := c.Agent("peer", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Wait: gate.Pause(), Reply: "First reply."}}})
	c.Run("setup", "claude", "--yes").Want(0)
	p := c.NewPane("s", slices.Concat([]string{"bash", "-c", `exec -a claude "$@"`, "-"}, a.Argv(), []string{"--settings", c.Home + "/.claude/settings.json"})...)
	c.Wait("its first hook", func() bool { return p.Format("#{@rk_pane_agent_state}") != "" })
	c.Run("mux", "name", "-L", "s", p.ID, "peer").Want(0)
	c.Run("mux", "name", "-L", "s", c.own.ID, "me").Want(0)
	c.gives("rkflow_await", `{"targets":["peer"]}`, `"report":"idle"`)
	c.gives("rkflow_ls", `{}`, `"label":"peer"`, `"you":"`+c.own.ID+`"`)
	c.gives("rkflow_ls", `{"state":"active"}`, `"agents":[]`)

	c.gives("rkflow_send", `{"to":"peer","text":"one"}`, `"steer":true`, `"from":"me"`)
	c.gives("rkflow_await", `{"targets":["peer"],"until":"active"}`, `"report":"active"`)
	start := time.Now()
	c.gives("rkflow_send", `{"to":"peer","text":"two","steer":false}`, `"status":"queued"`)
	if took := time.Since(start); took > 5*time.Second {
		t.Errorf("a send to a busy agent took %s", took)
	}
	c.gives("rkflow_info", `{"to":"peer"}`, `"queued":1`, `"state":"active"`)
	gate.Open()
	c.Wait("both messages", func() bool { return len(a.Prompts()) == 2 })
	if got := a.Prompts(); !strings.HasSuffix(got[0], "one") || !strings.HasSuffix(got[1], "two") || !strings.Contains(got[1], "from:me") {
		t.Errorf("the agent got %q", got)
	}
	c.gives("rkflow_last", `{"to":"peer","count":2}`, "First reply.")

	c.refuses("rkflow_send", `{"to":"nobody","text":"x"}`, "nobody")
	c.refuses("rkflow_send", `{"to":"peer","text":"x","force":true}`, "force")
	c.refuses("rkflow_last", `{"to":"peer","count":99}`, "from 1 to 20")
}

func TestAMessageNeverReachesAShell(t *testing.T) {
	c := connect(t)
	shell := c.NewPane("s", "sh")
	c.refuses("rkflow_send", `{"to":"`+shell.ID+`","text":"touch ran"}`, "no agent runs")
}
