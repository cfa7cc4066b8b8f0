package host

import (
	"cmp"
	"context"
	"fmt"
	"os"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/acp"
)

// session is a conversation that is ready for a prompt.
type session struct {
	id      sdk.SessionId
	model   string
	dialect dialect
	resumes bool   // the agent offers to restore a session
	lost    string // why it is not the one that was to be restored
}

// opened is the answer to session/new, session/load or session/resume.
type opened struct {
	ID      sdk.SessionId `json:"sessionId"`
	Options []struct {
		ID       sdk.SessionConfigId `json:"id"`
		Category string              `json:"category"`
		Value    any                 `json:"currentValue"` // a string or a boolean
	} `json:"configOptions"`
	Models struct {
		Current string `json:"currentModelId"`
	} `json:"models"` // from before configOptions
}

// openSession greets an agent, and restores the conversation of the settings or starts one.
// It offers no files and no terminal, so the agent uses its own tools, and asks before it does.
func (a *agent) openSession(ctx context.Context, settings acp.Settings) (s session, err error) {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](a.Connection, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return s, err
	} else if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return s, fmt.Errorf("it speaks version %d of the Agent Client Protocol, and rkflow speaks version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	} else if hello.AgentInfo != nil {
		s.dialect = dialects()[hello.AgentInfo.Name]
	}
	var state opened
	offers := hello.AgentCapabilities
	s.resumes = offers.LoadSession || offers.SessionCapabilities.Resume != nil
	switch servers := mcpServers(settings.MCP); {
	case settings.Session == "":
	case !s.resumes:
		s.lost = "it does not offer that"
	default:
		s.id = sdk.SessionId(settings.Session)
		method := sdk.AgentMethodSessionLoad
		if !offers.LoadSession {
			method = sdk.AgentMethodSessionResume // it takes the same request, and replays nothing
		}
		state, err = sdk.SendRequest[opened](a.Connection, ctx, method, sdk.LoadSessionRequest{SessionId: s.id, Cwd: settings.Dir, McpServers: servers})
		if err != nil && failed(err).Cause == programs.Login { // the conversation may be there after a login
			return s, err
		} else if err != nil {
			s.id, s.lost = "", failed(err).Text
		}
	}
	if s.id == "" {
		state, err = sdk.SendRequest[opened](a.Connection, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: settings.Dir, McpServers: mcpServers(settings.MCP)})
		if s.id = state.ID; err != nil {
			return s, err
		}
	}
	s.model, err = a.chooseModel(ctx, s.id, state, settings.Model)
	return s, err
}

// chooseModel sets a session's model, if one is wanted, and gives the one in use.
func (a *agent) chooseModel(ctx context.Context, id sdk.SessionId, state opened, wanted string) (string, error) {
	current := state.Models.Current
	method, request := "session/set_model", any(map[string]string{"sessionId": string(id), "modelId": wanted})
	for _, option := range state.Options {
		if value, isText := option.Value.(string); isText && option.Category == "model" {
			current, method = value, sdk.AgentMethodSessionSetConfigOption
			request = sdk.SetSessionConfigOptionValueId{SessionId: id, ConfigId: option.ID, Value: sdk.SessionConfigValueId(wanted)}
			break
		}
	}
	if wanted != "" && wanted != current {
		if err := a.SendRequestNoResult(ctx, method, request); err != nil {
			return "", fmt.Errorf("it does not take the model %s: %s", wanted, failed(err).Text)
		}
	}
	return cmp.Or(wanted, current), nil
}

func mcpServers(m *programs.MCP) []sdk.McpServer {
	if m == nil {
		return []sdk.McpServer{}
	}
	server := sdk.McpServerStdio{Name: "rkflow", Command: m.Rkflow, Args: []string{"mcp"}, Env: []sdk.EnvVariable{}}
	for _, name := range m.Variables {
		if value, set := os.LookupEnv(name); set {
			server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
		}
	}
	return []sdk.McpServer{{Stdio: &server}}
}
