package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rkflow/rkflow/internal/test/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// client is the SDK's client on the real binary, which runs as if in the pane `own`.
type client struct {
	*testrig.Rig
	t       *testing.T
	own     testrig.Pane
	session *sdk.ClientSession
}

func connect(t *testing.T) client {
	t.Helper()
	t.Parallel()
	r := testrig.New(t)
	own := r.NewPane("s", "cat")
	cmd := r.Rkflow("mcp")
	cmd.Env = append(cmd.Env, "TMUX="+own.Format("#{socket_path},#{pid},0"), "TMUX_PANE="+own.ID)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Errorf("the server did not end cleanly: %v", err)
		}
	})
	return client{r, t, own, session}
}

func (c client) try(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.t.Fatalf("%s %s: %v", tool, arguments, err)
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

// gives calls a tool, and wants a result that holds each of some texts.
func (c client) gives(tool, arguments string, want ...string) string {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	for _, part := range want {
		failed = failed || !strings.Contains(text, part)
	}
	if failed {
		c.t.Fatalf("%s %s gave %s\nwant a result with %q", tool, arguments, text, want)
	}
	return text
}

func (c client) refuses(tool, arguments, want string) {
	c.t.Helper()
	if text, failed := c.try(tool, arguments); !failed || !strings.Contains(text, want) {
		c.t.Errorf("%s %s gave %s\nwant an error with %q", tool, arguments, text, want)
	}
}
