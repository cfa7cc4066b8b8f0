package scripted

import "strings"

// goal is the record of a goal that is set or cleared. A compaction ends it, and no turn does.
type goal struct {
	Type      string `json:"type"`
	Condition string `json:"condition"`
	Met       bool   `json:"met"`
	Sentinel  bool   `json:"sentinel"`
}

// isCommand reports whether Claude Code would take text as something other than a prompt.
func isCommand(text string) bool {
	word := strings.Fields(text)[0]
	return text[0] == '!' || text[0] == '/' && strings.Count(word, "/") == 1
}

// command carries out /clear, /compact, /goal and /exit. Any other is only logged.
func (a *agent) command(text string) {
	c := a.claude
	a.show(c.printed(Prompted, text), nil)
	switch strings.Fields(text)[0] {
	case "/exit":
		a.quit <- exit{reason: "prompt_input_exit"}
	case "/clear":
		c.fire(payload{Event: "SessionEnd", Reason: "clear"})
		c.mu.Lock()
		c.session, c.promptID, c.parent, c.tokens = newID(), "", "", 0
		c.mu.Unlock()
		c.source = "clear"
		c.ready()
	case "/goal":
		condition := strings.TrimSpace(strings.TrimPrefix(text, "/goal"))
		c.record(line{Type: "attachment", Goal: &goal{"goal_status", condition, condition == "clear", true}})
	case "/compact":
		c.status("busy", "")
		c.fire(payload{Event: "PreCompact", Trigger: "manual"})
		sizes := compaction{Trigger: "manual", PreTokens: c.context(), PostTokens: c.context()/10 + 1}
		c.tokens = sizes.PostTokens
		c.record(line{Type: "system", Subtype: "compact_boundary", Compaction: &sizes})
		c.fire(payload{Event: "SessionStart", Source: "compact"})
		c.fire(payload{Event: "PostCompact", Trigger: "manual"})
		c.status("idle", "")
	}
}
