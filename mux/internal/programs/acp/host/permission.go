package host

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/acp"
)

// keyDelay is how long a new dialog ignores keys, which a person may have meant for the input box.
const keyDelay = 200 * time.Millisecond

// typingPause is how long after the last key of a draft a digit still belongs to that.
const typingPause = time.Second

// request is one that the agent waits for an answer to.
type request struct {
	approve.Request
	options []sdk.PermissionOption
	answer  chan sdk.RequestPermissionOutcome
	shown   time.Time // zero until the policy has left it open
}

// awaitAnswer serves session/request_permission, on a goroutine of the SDK's.
func (h *host) awaitAnswer(ctx context.Context, params json.RawMessage, post func(func())) (any, *sdk.RequestError) {
	var asked sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &asked); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	r := &request{options: asked.Options, answer: make(chan sdk.RequestPermissionOutcome, 1)}
	post(func() {
		if h.turn == nil || h.turn.cancelled {
			r.answer <- cancelled()
			return
		}
		r.Request, h.requests = h.turn.request(asked), append(h.requests, r)
	})
	select {
	case outcome := <-r.answer:
		return sdk.RequestPermissionResponse{Outcome: outcome}, nil
	case <-ctx.Done(): // the agent has taken it back
		post(func() {
			if at := slices.Index(h.requests, r); at >= 0 {
				h.requests = slices.Delete(h.requests, at, at+1)
				if !r.shown.IsZero() {
					h.report(programs.Event{Kind: programs.Working})
				}
			}
		})
		return nil, sdk.NewRequestCancelled(nil)
	}
}

func (h *host) asking() bool { return len(h.requests) > 0 && !h.requests[0].shown.IsZero() }

// judgeRequests puts requests to the policy, up to one that it leaves open. So rkflow has one at a time, which is that on the screen.
func (h *host) judgeRequests() {
	for len(h.requests) > 0 && !h.asking() && !h.turn.cancelled {
		r := h.requests[0]
		if len(offered(r.options, sdk.PermissionOptionKindAllowOnce)) == 0 {
			h.settle(false, "it offered no way to allow it just once")
			continue
		}
		h.draw()
		var verdict approve.Verdict
		if json.Unmarshal(h.report(programs.Event{Kind: programs.Permission, Request: &r.Request}), &verdict) == nil {
			h.settle(verdict.Decision == approve.Allow, verdict.Reason)
		} else {
			r.shown, h.asked = time.Now(), h.asked+1
		}
	}
}

// answers reports whether a key is meant for a dialog, and is no part of a sentence.
func (h *host) answers(key string) bool {
	return (key == acp.AllowKey || key == acp.DenyKey) && (h.draft == "" || time.Since(h.typed) >= typingPause)
}

func (h *host) answerByKey(key string) {
	if h.answers(key) && time.Since(h.requests[0].shown) >= keyDelay && !h.turn.cancelled {
		h.settle(key == acp.AllowKey, "")
		h.draw()
		h.report(programs.Event{Kind: programs.Working})
	}
}

// settle answers the first request. A reason is the policy's; a key has none.
func (h *host) settle(allow bool, reason string) {
	r := h.requests[0]
	h.requests = h.requests[1:]
	if h.turn.denial = nil; !allow {
		h.turn.denial = &reason
		h.note("Denied. " + reason)
	}
	r.answer <- outcome(r.options, allow)
}

func (h *host) dropRequests() {
	for _, r := range h.requests {
		r.answer <- cancelled()
	}
	h.requests = nil
}

// outcome picks the option that holds for this call alone. One that lasts would keep later calls from the policy.
func outcome(options []sdk.PermissionOption, allow bool) sdk.RequestPermissionOutcome {
	kind := sdk.PermissionOptionKindRejectOnce
	if allow {
		kind = sdk.PermissionOptionKindAllowOnce
	}
	if fit := offered(options, kind); len(fit) > 0 {
		return sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{Outcome: "selected", OptionId: fit[0].OptionId}}
	}
	return cancelled()
}

func cancelled() sdk.RequestPermissionOutcome {
	return sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{Outcome: "cancelled"}}
}

func offered(options []sdk.PermissionOption, kind sdk.PermissionOptionKind) []sdk.PermissionOption {
	return slices.DeleteFunc(slices.Clone(options), func(o sdk.PermissionOption) bool { return o.Kind != kind })
}
