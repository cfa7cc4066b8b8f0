package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

// turn is one prompt, and what the agent has said since.
type turn struct {
	prompt, dir     string
	dialect         dialect
	sent, cancelled bool

	message   []string // the chunks of its last message, unless a tool call has followed that
	messageID sdk.MessageId
	calls     map[sdk.ToolCallId]*call
	denial    *string // the reason, if its last request was denied
}

func newTurn(prompt, dir string) *turn {
	return &turn{prompt: prompt, dir: dir, calls: map[sdk.ToolCallId]*call{}}
}

func (t *turn) hear(u sdk.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil:
		chunk := words(u.AgentMessageChunk.Content)
		if chunk == "" || matches(t.dialect.Notice, chunk) && len(t.message) == 0 {
			return
		}
		if id := u.AgentMessageChunk.MessageId; id != nil && *id != t.messageID {
			t.message, t.messageID = nil, *id
		}
		t.message = append(t.message, chunk)
	case u.ToolCall != nil:
		c := u.ToolCall
		delete(t.calls, c.ToolCallId) // an id may be used again
		t.call(c.ToolCallId).amend(sdk.ToolCallUpdate{
			Kind: sdk.PatchSet(c.Kind), Title: sdk.PatchSet(c.Title), Name: sdk.PatchFromPtr(c.Name),
			RawInput: sdk.PatchSet(c.RawInput), Locations: sdk.PatchSet(c.Locations), Content: sdk.PatchSet(c.Content),
		})
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		t.call(c.ToolCallId).amend(sdk.ToolCallUpdate{Kind: c.Kind, Title: c.Title, Name: c.Name, RawInput: c.RawInput, Locations: c.Locations, Content: c.Content})
		if status, _ := c.Status.Value(); status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed {
			t.calls[c.ToolCallId] = &call{}
		}
	}
}

// call gives a tool call by its id. What the agent has said before a new one is no reply.
func (t *turn) call(id sdk.ToolCallId) *call {
	if t.calls[id] == nil {
		t.calls[id], t.message = &call{}, nil
	}
	return t.calls[id]
}

func words(content sdk.ContentBlock) string {
	if content.Text == nil {
		return ""
	}
	return content.Text.Text
}

// ending gives the event for the answer to the prompt. Only end_turn is a reply.
func (t *turn) ending(reason sdk.StopReason, err error) programs.Event {
	reply := strings.TrimSpace(strings.Join(t.message, ""))
	switch {
	case t.cancelled:
		return programs.Event{Kind: programs.Interrupted}
	case err != nil:
		return failed(err)
	case t.denial != nil && (reason == sdk.StopReasonCancelled || reason == sdk.StopReasonEndTurn && reply == ""):
		return programs.Event{Kind: programs.Interrupted, Denial: *t.denial}
	case reason == sdk.StopReasonEndTurn && reply != "" && matches(t.dialect.Error, t.message[len(t.message)-1]):
		return failure.Read(t.message[len(t.message)-1], time.Now())
	case reason == sdk.StopReasonEndTurn:
		return programs.Event{Kind: programs.Reply, Text: reply}
	}
	why := map[sdk.StopReason]string{
		sdk.StopReasonRefusal:         "it refused to go on",
		sdk.StopReasonMaxTokens:       "it reached its limit of tokens",
		sdk.StopReasonMaxTurnRequests: "it reached its limit of model calls in a turn",
		sdk.StopReasonCancelled:       "it cancelled its own turn",
	}[reason]
	return programs.Event{Kind: programs.Failed, Text: cmp.Or(why, "it stopped for an unknown reason") + " (" + string(reason) + ")"}
}

// authRequired is the protocol's code for a missing login.
const authRequired = -32000

var leadingStatus = lazy.Regexp(`^(?:Internal error: )*([45]\d\d) `)

// failed tells the kind of an error. Agents pass on their API's status as the code, at the start of the message, or not at all.
func failed(err error) programs.Event {
	rpc, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return programs.Event{Kind: programs.Failed, Text: err.Error()}
	}
	text := rpc.Message
	var data struct{ Details string }
	if json.Unmarshal(rpc.Data, &data) == nil && data.Details != "" {
		text += ": " + data.Details
	} else if len(rpc.Data) > 0 && string(rpc.Data) != "null" {
		text += " " + string(rpc.Data)
	}
	var fields failure.Fields
	if status := leadingStatus().FindStringSubmatch(text); status != nil {
		fields.Status, _ = strconv.Atoi(status[1])
	} else if rpc.Code >= 400 && rpc.Code < 600 {
		fields.Status = rpc.Code
	} else if rpc.Code == authRequired {
		fields.Cause = programs.Login
	}
	return fields.Read(text, time.Now())
}
