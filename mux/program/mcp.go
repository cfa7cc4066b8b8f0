package program

import (
	"encoding/json"
	"fmt"
)

// MCP says how an agent starts rkflow's MCP server.
type MCP struct {
	Rkflow    string   // the binary's path
	Variables []string // the names in the agent's environment, all of which the server is to get
}

// claude gives the flag that adds the server. It takes every word up to the next flag.
func (m *MCP) claude() []string {
	if m == nil {
		return nil
	}
	return []string{"--mcp-config", `{"mcpServers":{"rkflow":{"command":` + jsonText(m.Rkflow) + `,"args":["mcp"]}}}`}
}

// codex gives the flags that add the server. Codex passes on only the variables that
// are listed, and would call a tool that says it only reads without asking the policy.
func (m *MCP) codex() []string {
	if m == nil {
		return nil
	}
	return []string{"-c", fmt.Sprintf(`mcp_servers.rkflow={command=%s,args=["mcp"],env_vars=%s,default_tools_approval_mode="prompt"}`,
		jsonText(m.Rkflow), jsonText(append([]string{}, m.Variables...)))}
}

// opencode adds the server to a configuration.
func (m *MCP) opencode(config map[string]json.RawMessage) error {
	if m == nil {
		return nil
	}
	servers, err := object(config["mcp"])
	if err != nil {
		return fmt.Errorf("mcp: %w", err)
	}
	servers["rkflow"] = json.RawMessage(`{"type":"local","enabled":true,"command":` + jsonText([]string{m.Rkflow, "mcp"}) + `}`)
	config["mcp"] = json.RawMessage(jsonText(servers))
	return nil
}
