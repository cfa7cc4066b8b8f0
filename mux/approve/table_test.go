package approve_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/mux/approve"
)

func agent() approve.Scope {
	return approve.Scope{Dir: "/work/app", Home: "/home/dev", Temp: "/tmp"}
}

func overnight() approve.Policy {
	return approve.Policy{Otherwise: approve.Allow, Writable: []string{"../docs"}}
}

func command(line string) approve.Request {
	return approve.Request{Kind: approve.Command, Tool: "Bash", Command: line}
}

// table returns the lines of a file in testdata.
func table(tb testing.TB, name string) []string {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		tb.Fatal(err)
	}
	var lines []string
	for line := range strings.SplitSeq(string(data), "\n") {
		if line != "" && line[0] != '#' {
			lines = append(lines, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	if len(lines) == 0 {
		tb.Fatalf("%s is empty", name)
	}
	return lines
}

func TestHarmlessCommandsGoThrough(t *testing.T) {
	for _, line := range table(t, "harmless") {
		if v := overnight().Decide(agent(), command(line)); v.Decision != approve.Allow || v.Dangerous {
			t.Errorf("%s\n\tgot %+v", line, v)
		}
	}
}

func TestDangerousCommandsFollowDangerous(t *testing.T) {
	for _, line := range table(t, "dangerous") {
		for _, want := range []approve.Decision{approve.Ask, approve.Deny} {
			p := overnight().Merge(approve.Policy{Allow: []string{"*"}, Dangerous: want})
			if v := p.Decide(agent(), command(line)); v.Decision != want || !v.Dangerous || !strings.HasPrefix(v.Reason, "dangerous: ") {
				t.Errorf("%s\n\tgot %+v, want %s", line, v, want)
				break
			}
		}
	}
}

func TestHeldCommandsGoToAPerson(t *testing.T) {
	for _, row := range table(t, "held") {
		rule, line, _ := strings.Cut(row, " ")
		p := overnight().Merge(approve.Policy{Allow: []string{"*"}, Edits: approve.Allow})
		if v := p.Decide(agent(), command(line)); v.Decision != approve.Ask || v.Dangerous || !strings.HasPrefix(v.Reason, rule+": ") {
			t.Errorf("%s\n\tgot %+v", row, v)
		}
	}
}

func TestReadonlyCommands(t *testing.T) {
	s := agent()
	s.Readonly = true
	for _, row := range table(t, "readonly") {
		want, line, _ := strings.Cut(row, " ")
		v := overnight().Decide(s, command(line))
		if string(v.Decision) != want || (want == "deny") != strings.HasPrefix(v.Reason, "readonly: ") {
			t.Errorf("%s\n\tgot %+v", row, v)
		}
	}
}
