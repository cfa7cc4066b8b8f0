package approve_test

import (
	"testing"

	"github.com/rkflow/rkflow/mux/approve"
)

func TestOutwardCommandsFollowOutward(t *testing.T) {
	for _, line := range table(t, "outward") {
		for _, want := range []approve.Decision{ask, deny} {
			p := overnight().Merge(approve.Policy{Allow: []string{"*"}, Outward: want})
			if v := p.Decide(agent(), command(line)); v.Decision != want || !v.Outward {
				t.Errorf("%s\n\tgot %+v, want %s", line, v, want)
				break
			}
		}
	}
}

func TestReadingIsNotOutward(t *testing.T) {
	for _, line := range table(t, "inward") {
		if v := overnight().Merge(approve.Policy{Outward: deny}).Decide(agent(), command(line)); v.Decision != allow || v.Outward {
			t.Errorf("%s\n\tgot %+v", line, v)
		}
	}
}

func TestOutwardAmongTheOtherKeys(t *testing.T) {
	push, readonly := command("git push origin main"), agent()
	readonly.Readonly = true
	expect(t, overnight(), agent(), push, allow)
	expect(t, approve.Policy{}, agent(), push, ask)

	open := approve.Policy{Outward: allow}
	expect(t, open, agent(), push, allow)
	expect(t, open, agent(), command("git push && make"), ask)
	expect(t, open, agent(), command("./git push"), ask)
	expect(t, open, agent(), command("git push --force"), ask)
	expect(t, open, readonly, push, deny)
	expect(t, open.Merge(approve.Policy{Deny: []string{"git push *"}}), agent(), push, deny)

	named := approve.Policy{Outward: deny, Otherwise: allow, Allow: []string{"git push *", "git commit *", "gh *"}}
	expect(t, named, agent(), push, allow)
	expect(t, named, agent(), command("git push --no-verify"), deny)
	expect(t, named, agent(), command("git commit -n"), deny)
	expect(t, named, agent(), command("gh pr merge 5"), deny)
	expect(t, named, agent(), approve.Request{Kind: approve.Tool, Tool: "mcp__github__merge_pull_request"}, deny)
	expect(t, named, agent(), approve.Request{Kind: approve.Tool, Tool: "mcp__github__get_pull_request"}, allow)
}
