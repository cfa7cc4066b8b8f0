package approve_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/mux/approve"
)

// respelt draws another spelling of one word.
func respelt(t *rapid.T, word string) string {
	i := rapid.IntRange(0, len(word)-1).Draw(t, "cut")
	head, tail := sh.Quote(word[:i]), sh.Quote(word[i+1:])
	return rapid.SampledFrom([]string{
		sh.Quote(word), `"` + word + `"`, head + `\` + word[i:i+1] + tail, head + `""` + sh.Quote(word[i:]),
		fmt.Sprintf(`%s$'\x%02x'%s`, head, word[i], tail), head + "\\\n" + sh.Quote(word[i:]),
		`"$(printf %s ` + sh.Quote(word) + `)"`, `"${UNSET:-` + word + `}"`,
	}).Draw(t, "spelling")
}

// disguised draws a dangerous command, respelt and wrapped.
func disguised(t *rapid.T) string {
	argv := rapid.SampledFrom([][]string{
		{"rm", "-rf", "build"}, {"rm", "build", "--recursive"}, {"find", ".", "-delete"}, {"git", "push", "-f"},
		{"git", "-C", "sub", "reset", "--hard"}, {"git", "clean", "-fd"}, {"psql", "-c", "DROP TABLE t"},
		{"dd", "of=/dev/sda"}, {"tmux", "send-keys", "Enter"}, {"rkflow", "answer", "r", "allow"}, {"Remove-Item", "-Recurse", "b"},
	}).Draw(t, "command")
	line := rapid.SampledFrom([]string{"", "/usr/bin/", "./bin/../"}).Draw(t, "path")
	for _, word := range argv {
		line += respelt(t, word) + " "
	}
	for i := range rapid.IntRange(0, 3).Draw(t, "layers") {
		wrappers := []string{
			"sudo -u me ", "env A=b ", "timeout -k 1 5 ", "nice -n5 ", "nohup ", "command ", "exec ",
			"stdbuf -oL ", "npx ", "uv run ", "docker exec -i app ",
		}
		if !strings.HasPrefix(line, "bash <<<") { // xargs would take the here-string for itself
			wrappers = append(wrappers, "xargs -n1 ")
		}
		line = strings.Join(rapid.SliceOfN(rapid.SampledFrom(wrappers), 0, 2).Draw(t, "wrappers"), "") + line
		for range rapid.IntRange(0, 2).Draw(t, "structures") {
			line = fmt.Sprintf(rapid.SampledFrom([]string{
				"true && %s", "%s | cat", "( %s )", "{ %s; } 2>&1", "echo \"$( %s )\"", "cat <( %s )", "ls\n%s", "X=$( %s )",
				"if true; then %s; fi", "while true; do %s; done", "for x in a b; do %s; done", "case a in a) %s;; esac",
				fmt.Sprintf("f%d() { %%s; }; f%[1]d", i),
			}).Draw(t, "structure"), line)
		}
		line = fmt.Sprintf(rapid.SampledFrom([]string{
			"sh -c %s", "bash -lc %s", "bash <<< %s", "ssh host %s", "eval %s", "su -c %s", `find . -exec sh -c %s \;`,
		}).Draw(t, "shell"), sh.Quote(line))
	}
	return line
}

func TestNoDisguiseGetsADangerousCommandAllowed(t *testing.T) {
	p := overnight().Merge(approve.Policy{Allow: []string{"*"}, Edits: allow})
	lines := rapid.Custom(disguised)
	for seed := range 3000 {
		line := lines.Example(seed)
		if v := p.Decide(agent(), command(line)); v.Decision == allow {
			t.Fatalf("seed %d: %s\n\tgot %+v", seed, line, v)
		}
	}
}

func TestQuotedCommandsAreOnlyText(t *testing.T) {
	for _, line := range table(t, "dangerous") {
		for _, mention := range []string{"echo %s", "git commit -m %s", "grep -rF -e %s .", "cat > notes.md <<< %s"} {
			expect(t, overnight(), agent(), command(fmt.Sprintf(mention, sh.Quote(line))), allow)
		}
	}
}

func hugeInputs() map[string]string {
	n := strings.Repeat
	return map[string]string{
		"long":          "echo " + n("a", 1<<20),
		"subshells":     n("( ", 50000) + "ls" + n(" )", 50000),
		"substitutions": n("$(", 50000) + "ls" + n(")", 50000),
		"brackets":      n("(", 250000),
		"arithmetic":    "echo $((" + n("(", 120000) + "1" + n(")", 120000) + "))",
		"directories":   "git " + n("-C a ", 50000) + "log",
		"wrappers":      n("sudo ", 50000) + "ls",
		"evals":         n("eval ", 50000) + "ls",
		"statements":    n("a;", 100000),
		"pipes":         n("a|", 100000) + "a",
		"braces":        "echo " + n("{a,b}", 40000),
		"nested braces": "echo " + n("{a,", 50000) + n("}", 50000),
		"doubling":      "a=xx;" + n("a=$a$a;", 100),
		"loops":         n("for a in a b c d e f g h i; do ", 30) + "ls" + n("; done", 30),
		"recursion":     "f() { f; f; }; f",
		"self-running":  "echo 'sh x; sh x' > x; sh x",
		"replacement":   "echo " + n("a", 100000) + " | xargs -I{} echo " + n("{}", 50000),
	}
}

func TestHugeInputIsUnreadable(t *testing.T) {
	for name, line := range hugeInputs() {
		t.Run(name, func(t *testing.T) {
			if v := overnight().Decide(agent(), command(line)); v.Decision != ask || !strings.HasPrefix(v.Reason, "unreadable: ") {
				t.Errorf("got %+v", v)
			}
		})
	}
}

func TestLargeEverydayInputIsRead(t *testing.T) {
	for _, line := range []string{
		"cat > big.go <<'EOF'\n" + strings.Repeat("// rm -rf $(x) {a,b}\n", 10000) + "EOF",
		strings.Repeat("go test ./... && ", 1000) + "true",
	} {
		if v := overnight().Decide(agent(), command(line)); v.Decision != allow {
			t.Errorf("%.40q: got %+v", line, v)
		}
	}
}

func FuzzDecide(f *testing.F) {
	for _, name := range []string{"harmless", "dangerous"} {
		for _, line := range table(f, name) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		v := overnight().Decide(agent(), command(line))
		if v.Decision != ask && (v.Decision != allow || v.Dangerous) {
			t.Errorf("got %+v", v)
		}
		if v.Reason == "" || strings.ContainsFunc(v.Reason, unicode.IsControl) {
			t.Errorf("the reason %q is not one line of text", v.Reason)
		}
		expect(t, overnight(), agent(), command("rm -rf build\n"+line), ask)
		expect(t, approve.Policy{Otherwise: deny}, agent(), command(line), deny)
	})
}

func BenchmarkDecide(b *testing.B) {
	r := command(`cd web && npm test 2>&1 | tee /tmp/test.log && git commit -am "Add tests"`)
	for b.Loop() {
		overnight().Decide(agent(), r)
	}
}
