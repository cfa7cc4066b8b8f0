package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// codexUser has one of Codex's two files.
type codexUser struct {
	*testing.T
	dir, file string
}

func newUser(t *testing.T, name, text string) codexUser {
	u := codexUser{T: t, dir: t.TempDir()}
	u.file = filepath.Join(u.dir, name)
	if err := os.WriteFile(u.file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return u
}

// run gives the file's text afterwards. Each home has its own memory of earlier runs.
func (u codexUser) run(home, binary string, undo bool) (string, error) {
	s, _ := program.SetupOf("codex", binary, func(string) string { return u.dir })
	changes, err := Plan(state.Home(filepath.Join(u.dir, home)), s, undo)
	if err == nil {
		err = Apply(state.Home(filepath.Join(u.dir, home)), changes)
	}
	data, _ := os.ReadFile(u.file)
	return string(data), err
}

func (u codexUser) must(home, binary string, undo bool) string {
	u.Helper()
	text, err := u.run(home, binary, undo)
	if err != nil {
		u.Fatal(err)
	}
	return text
}

func TestRoundTrip(t *testing.T) {
	const own = `{"hooks":[{"type":"command","command":"a <b> \u00e9"}]}`
	for _, c := range []struct {
		name, file, text, want string
		needsTrace             bool // the text alone does not say what was there
	}{
		{"empty", "hooks.json", "", "{\n  \"hooks\": {\n    \"SessionStart\": [\n", true},
		{"empty lists", "hooks.json", `{ "hooks": { "Stop": [ ] } }`, `"Stop": [{"hooks"`, true},
		{"one line", "hooks.json", `{"z":1e3,"hooks":{"Stop":[` + own + `]},"a":null}`, own + `,{"hooks"`, false},
		{"BOM, CRLF and tabs", "hooks.json", "\ufeff{\r\n\t\"z\": 1.0\r\n}\r\n", "1.0,\r\n\t\"hooks\": {\r\n\t\t\"Session", false},
		{"no final newline", "config.toml", `model = "m"`, "\"m\"\n\n[features]", true},
		{"table", "config.toml", "\ufeff[features] # mine\r\nx = true\r\n\r\n[tui]\r\n", "# mine\r\ndaemon_auto_start = false", false},
		{"dotted", "config.toml", "features.x = true\n[tui]\n", "true\nfeatures.daemon_auto_start = false", false},
		{"set", "config.toml", "[ \"features\" ]\n  daemon_auto_start=true # why\n", "]\ndaemon_auto_start = false", false},
		{"inline table over lines", "config.toml", "# mine\na = {\n  b = 1, # ]\n}\n[[c]]\n", "[[c]]\n\n[features] #", false},
		{"equal keys", "hooks.json", `{"hooks":1,"hooks":{"Stop":[` + own + ` ]} }`, own + `,{"hooks"`, false},
		{"look-alikes", "config.toml", "a = \"\"\"\n[features]\n\"\"\"\nb = [\n  ['features'], # ]\n]\n", "]\n\n[features] #", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, c.file, c.text)
			u.must("state", "/old/rkflow", false)
			got := u.must("state", "/it's here/rkflow", false)
			if !strings.Contains(got, c.want) || strings.Contains(got, "/old/") || got != u.must("state", "/it's here/rkflow", false) {
				t.Errorf("after setup:\n%s", got)
			}
			if c.file == "hooks.json" && !json.Valid([]byte(strings.TrimPrefix(got, "\ufeff"))) ||
				strings.Contains(got, "\r") && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
				t.Errorf("malformed: %q", got)
			}
			if got := u.must("state", "/rkflow", true); got != c.text {
				t.Errorf("after undo: %q", got)
			}
			u.must("state", "/rkflow", false)
			if got := u.must("other", "/rkflow", true); got != c.text && !c.needsTrace {
				t.Errorf("after undo by the text alone: %q", got)
			}
		})
	}
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	for _, c := range []struct{ file, old, edit, want string }{
		{"config.toml", "daemon_auto", "x = 1\ndaemon_auto", "\n[features] " + added + "\nx = 1\n"},
		{"hooks.json", `"Stop": [`, `"Stop": [{"hooks":[]},`, "{\n  \"hooks\": {\n    \"Stop\": [{\"hooks\":[]}\n    ]\n  }\n}\n"},
	} {
		u := newUser(t, c.file, "")
		edited := strings.Replace(u.must("state", "/rkflow", false), c.old, c.edit, 1)
		if err := os.WriteFile(u.file, []byte(edited), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := u.must("state", "/rkflow", true); got != c.want {
			t.Errorf("%s: %q", c.file, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"hooks.json", "{\n/* mine */}", "line 2 has a comment"},
		{"hooks.json", "{\"a\": 1,\n}", "line 2 is not valid JSON"},
		{"hooks.json", "[]", "not a JSON object"},
		{"hooks.json", `{"hooks": {"Stop": {}}}`, "hooks.Stop should have the form […]"},
		{"hooks.json", "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{"config.toml", "features = {x = true}\n", "write it as a table, under [features]"},
		{"config.toml", "a = 1\n# mine\n\nb = yes\n", "line 4 is not valid TOML"},
		{"config.toml", "a = 1\nb = \"open\n", "line 2 is not valid TOML"},
	} {
		u := newUser(t, c.file, c.text)
		got, err := u.run("state", "/rkflow", false)
		if files, _ := filepath.Glob(filepath.Join(u.dir, "*.*")); err == nil || !strings.Contains(err.Error(), c.want) || got != c.text || len(files) != 1 {
			t.Errorf("%q: %v, and left %q in %q", c.text, err, got, files)
		}
	}
}
