package host

import (
	"encoding/json"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/internal/programs"
)

// meter keeps what an agent says of its usage. The protocol leaves all of that optional.
type meter struct {
	context *int         // its size in tokens
	cost    float64      // of the whole session, in dollars
	before  sdk.Usage    // the last total of an agent that gives totals
	noted   usage.Tokens // in this turn's messages
}

func (m *meter) read(u sdk.SessionUsageUpdate) {
	if m.context = new(int(u.Used)); u.Cost != nil && u.Cost.Currency == "USD" {
		m.cost = u.Cost.Amount
	}
}

// add counts a model call that an agent tells of beside a message, and not at the end of its turn.
func (m *meter) add(u sdk.SessionUpdate) {
	if u.AgentMessageChunk == nil || len(u.AgentMessageChunk.Meta) == 0 {
		return
	}
	var meta struct{ Usage sdk.Usage }
	if data, err := json.Marshal(u.AgentMessageChunk.Meta); err == nil && json.Unmarshal(data, &meta) == nil {
		m.noted = sum(m.noted, tokens(meta.Usage), 1)
	}
}

// calls gives what a turn has used. The session's cost is one call, which each turn revises.
func (m *meter) calls(s session, reported *sdk.Usage, now time.Time) (calls []programs.Call) {
	call := programs.Call{ID: uuid.NewString(), Model: s.model, Time: now, Tokens: m.noted}
	if m.noted = (usage.Tokens{}); reported != nil {
		if call.Tokens = tokens(*reported); s.dialect.UsageAddsUp && reported.TotalTokens >= m.before.TotalTokens {
			call.Tokens = sum(call.Tokens, tokens(m.before), -1)
		}
		m.before = *reported
	}
	if m.cost > 0 {
		call.Cost = new(0.0)
		calls = append(calls, programs.Call{ID: string(s.id), Model: s.model, Time: now, Cost: new(m.cost)})
	}
	if call.Tokens != (usage.Tokens{}) {
		calls = append(calls, call)
	}
	return calls
}

// tokens goes by the total to tell whether the input includes the cache, and the output the thoughts. Agents differ in both.
func tokens(u sdk.Usage) usage.Tokens {
	count := func(n *int64) int {
		if n == nil {
			return 0
		}
		return int(*n)
	}
	t := usage.Tokens{Input: int(u.InputTokens), Output: int(u.OutputTokens), CacheRead: count(u.CachedReadTokens), CacheWrite: count(u.CachedWriteTokens)}
	total, thoughts, cache := int(u.TotalTokens), count(u.ThoughtTokens), t.CacheRead+t.CacheWrite
	if t.Input+cache+t.Output > total && t.Input >= cache && total > 0 {
		t.Input -= cache
	}
	if t.Input+cache+t.Output+thoughts <= total {
		t.Output += thoughts
	}
	return t
}

// sum gives a plus so many times b.
func sum(a, b usage.Tokens, times int) usage.Tokens {
	a.Input, a.Output = a.Input+times*b.Input, a.Output+times*b.Output
	a.CacheRead, a.CacheWrite = a.CacheRead+times*b.CacheRead, a.CacheWrite+times*b.CacheWrite
	return a
}
