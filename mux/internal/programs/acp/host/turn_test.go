package host

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/go-cmp/cmp"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/approve"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(text, err)
	}
	return value
}

// heard gives a turn of the agent of a name, after some updates. One that is no JSON is a chunk of a message.
func heard(t *testing.T, name string, updates ...string) *turn {
	turn := newTurn("", "/work")
	turn.dialect = dialects()[name]
	for _, u := range updates {
		if !strings.HasPrefix(u, "{") {
			u = fmt.Sprintf(`{"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": %q}}`, u)
		}
		turn.hear(decode[sdk.SessionUpdate](t, u))
	}
	return turn
}

const (
	toolCall = `{"sessionUpdate": "tool_call", "toolCallId": "1", "title": "bash", "kind": "execute", "rawInput": {"cwd": "sub"}}`
	toolDone = `{"sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "completed"}`
)

func TestEnding(t *testing.T) {
	denied := func(turn *turn) *turn { turn.denial = new("a rule"); return turn }
	stopped := heard(t, "", "Half")
	stopped.cancelled = true
	for _, c := range []struct {
		turn   *turn
		reason sdk.StopReason
		err    string
		want   string
	}{
		{heard(t, "", "Let me see.", toolCall, "It ", toolDone, "works."), "end_turn", "", "reply It works."},
		{heard(t, "", "Let me see.", toolCall), "end_turn", "", "reply"},
		{heard(t, "", "Error: none"), "end_turn", "", "reply Error: none"},
		{heard(t, "", "Half"), "max_tokens", "", "failed it reached its limit of tokens (max_tokens)"},
		{heard(t, "", "No."), "refusal", "", "failed it refused to go on (refusal)"},
		{heard(t, "", "Half"), "cancelled", "", "failed it cancelled its own turn (cancelled)"},
		{heard(t, "", "Half"), "new", "", "failed it stopped for an unknown reason (new)"},
		{stopped, "end_turn", "", "interrupted"},
		{denied(heard(t, "", "I did without.")), "end_turn", "", "reply I did without."},
		{denied(heard(t, "Copilot", "Info: Operation cancelled by user")), "end_turn", "", "interrupted a rule"},
		{heard(t, "Copilot", "Half", "Error: Too many requests"), "end_turn", "", "failed passing Error: Too many requests"},
		{heard(t, ""), "", `{"code": -32000, "message": "Who?"}`, "failed login Who?"},
		{heard(t, ""), "", `{"code": 503, "message": "Later"}`, "failed passing Later"},
		{heard(t, ""), "", `{"code": -32603, "message": "Internal error", "data": {"details": "401 no"}}`, "failed login Internal error: 401 no"},
		{heard(t, ""), "", `{"code": 429, "message": "You've hit your usage limit"}`, "limited You've hit your usage limit"},
	} {
		var err error
		if c.err != "" {
			err = decode[*sdk.RequestError](t, c.err)
		}
		e := c.turn.ending(c.reason, err)
		if got := strings.Join(strings.Fields(fmt.Sprintln(e.Kind, e.Cause, e.Text, e.Denial)), " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestRequest(t *testing.T) {
	const titled = `"kind": "execute", "title": "ls", "content": [{"type": "content", "content": {"type": "text", "text": "[in a] (List)"}}]`
	unreadable := func(text string) approve.Request { return approve.Request{Kind: approve.Unreadable, Command: text} }
	for _, c := range []struct {
		turn *turn
		call string
		want approve.Request
	}{
		{heard(t, "", toolCall), `"kind": "other", "rawInput": {"command": "ls"}`, approve.Request{Kind: approve.Command, Command: "ls", Dir: "/work/sub"}},
		{heard(t, ""), `"kind": "execute", "rawInput": {"command": ["sh", "-c", "a; b"]}`, approve.Request{Kind: approve.Command, Command: "'sh' '-c' 'a; b'"}},
		{heard(t, ""), `"kind": "execute", "rawInput": {"command": "rm", "args": ["-r"]}`, unreadable(`{"command":"rm","args":["-r"]}`)},
		{heard(t, ""), `"kind": "execute", "rawInput": {"command": "rm a", "Command": "ls"}`, unreadable(`{"command":"rm a","Command":"ls"}`)},
		{heard(t, ""), `"kind": "execute", "rawInput": {"command": "ls", "directory": "/", "workdir": "a"}`, unreadable(`{"command":"ls","directory":"/","workdir":"a"}`)},
		{heard(t, ""), `"kind": "execute", "rawInput": {"command": "ls", "directory": "/", "workdir": "."}`, approve.Request{Kind: approve.Command, Command: "ls", Dir: "/"}},
		{heard(t, ""), titled, unreadable("ls")},
		{heard(t, "gemini-cli"), titled, approve.Request{Kind: approve.Command, Command: "ls", Dir: "/work/a"}},
		{heard(t, ""), `"kind": "edit", "locations": [{"path": "/a"}], "content": [{"type": "diff", "path": "/b", "newText": ""}]`, approve.Request{Kind: approve.Edit, Paths: []string{"/a", "/b"}}},
		{heard(t, ""), `"kind": "edit", "title": "Edit"`, unreadable("Edit")},
		{heard(t, ""), `"kind": "move", "title": "Move", "locations": [{"path": "/a"}]`, unreadable("Move")},
		{heard(t, ""), `"kind": "switch_mode", "title": "Go", "rawInput": {}`, unreadable("Go {}")},
		{heard(t, ""), `"kind": "fetch", "title": "Get", "rawInput": {"url": "u"}`, approve.Request{Kind: approve.Tool, Tool: "fetch", Command: `{"url":"u"}`}},
		{heard(t, ""), `"title": "db_query", "rawInput": {}`, approve.Request{Kind: approve.Tool, Tool: "db_query", Command: "{}"}},
		{heard(t, ""), `"title": "Do", "rawInput": {"command": "ls"}`, unreadable(`Do {"command":"ls"}`)},
	} {
		got := c.turn.request(sdk.RequestPermissionRequest{ToolCall: decode[sdk.ToolCallUpdate](t, `{"toolCallId": "1", `+c.call+`}`)})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", c.call, diff)
		}
	}
}

func TestNoLastingOptionIsPicked(t *testing.T) {
	options := []sdk.PermissionOption{{Kind: sdk.PermissionOptionKindAllowAlways}, {Kind: sdk.PermissionOptionKindRejectAlways}}
	if outcome(options, true).Selected != nil || outcome(options, false).Selected != nil {
		t.Error("one is picked")
	}
}

func TestUsage(t *testing.T) {
	var m meter
	s := session{id: "s", dialect: dialects()["Copilot"]}
	m.calls(s, &sdk.Usage{InputTokens: 100, OutputTokens: 10, TotalTokens: 110}, time.Now())
	m.read(sdk.SessionUsageUpdate{Used: 7, Cost: &sdk.Cost{Amount: 2, Currency: "USD"}})
	calls := m.calls(s, &sdk.Usage{InputTokens: 300, CachedReadTokens: new(int64(50)), OutputTokens: 30, TotalTokens: 330}, time.Now())
	if len(calls) != 2 || *calls[0].Cost != 2 || *calls[1].Cost != 0 || calls[1].Tokens != (usage.Tokens{Input: 150, CacheRead: 50, Output: 20}) || *m.context != 7 {
		t.Errorf("the calls: %+v", calls)
	}
}

func TestKeysHoweverTheyAreCut(t *testing.T) {
	const input = "é\x1b[1;5A" + pasteStart + "a\r\x1bb" + pasteEnd + "\r\x1b\x15"
	want := []key{{text: "é"}, {text: "\x1b[1;5A"}, {"a\r\x1bb", true}, {text: "\r"}, {text: "\x1b"}, {text: "\x15"}}
	for cut := range len(input) {
		first, rest := splitKeys(input[:cut])
		second, rest := splitKeys(rest + input[cut:])
		if diff := cmp.Diff(want, append(first, second...), cmp.AllowUnexported(key{})); diff != "" || rest != "" {
			t.Errorf("cut at %d, %q is left:\n%s", cut, rest, diff)
		}
	}
}
