package workspace

import (
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/host/git"
)

func TestAttribution(t *testing.T) {
	none, one, two, three := git.Entry{}, git.Entry{Mode: "100644", ID: "1"}, git.Entry{Mode: "100644", ID: "2"}, git.Entry{Mode: "100644", ID: "3"}
	made, edited := git.Change{New: one}, git.Change{Old: one, New: two}
	for name, c := range map[string]struct {
		sighting
		action
		after mark
	}{
		"a turn's new file":               {sighting{Change: made, by: Agent}, carry, ""},
		"a turn's edit beside a person's": {sighting{Change: edited, by: Agent, mark: left, work: three}, carry, left},
		"a person's new file":             {sighting{Change: made, by: Person}, ignore, ""},
		"a person's edit after include":   {sighting{Change: edited, by: Person, mark: included, work: one}, ignore, ""},
		"the tests' new file":             {sighting{Change: made, by: Tests}, ignore, litter},
		"the tests format the work":       {sighting{Change: edited, by: Tests, work: one, inWork: true}, carry, ""},
		"another edit during the tests":   {sighting{Change: edited, by: Tests, work: one}, ignore, ""},
		"a turn edits litter":             {sighting{Change: edited, by: Agent, mark: litter, work: none}, replace, ""},
		"a person edits litter":           {sighting{Change: edited, by: Person, mark: litter, work: none}, ignore, ""},
		"setup edits a file":              {sighting{Change: edited, by: Setup, work: one}, ignore, litter},
		"an edit after an unseen end":     {sighting{Change: edited, by: Unclear, work: one}, ignore, tangled},
		"a turn edits what is withheld":   {sighting{Change: edited, by: Agent, mark: withheld}, ignore, withheld},
	} {
		if act, after := c.attribute(); act != c.action || after != c.after {
			t.Errorf("%s: got %v and %q", name, act, after)
		}
	}
}

func TestMessage(t *testing.T) {
	long := strings.Repeat("word ", 30)
	for _, c := range []struct{ task, reply, subject, body string }{
		{"Add a flag", "Done.", "Add a flag", ""},
		{"Add a flag\r\n\r\nCall it --csv.\r\n", "", "Add a flag", "Call it --csv."},
		{"Add a flag\nCall it --csv.", "", "Add a flag", "Call it --csv."},
		{"Add a flag that\nwrites CSV. Then rest.", "", "Add a flag that writes CSV", "*"},
		{"# Add rate limiting\n\nDetails.", "", "Add rate limiting", "*"},
		{"## Background\nThe parser hangs. " + long, "", "The parser hangs", "*"},
		{"## Background " + long, "", "Background" + strings.Repeat(" word", 11) + "...", "*"},
		{strings.Repeat("界", 100), "", strings.Repeat("界", 69) + "...", "*"},
		{"# \n\n- \n```", "", "Commit the work", "*"},
		{"Add a flag", "Done.\n\nSUBJECT: cli: add `--csv`", "cli: add `--csv`", "*"},
		{"Add a flag", "```\nSubject: \"Add a flag\"\n```", "Add a flag", ""},
		{"Add a flag", "Subject: an email's header\nThat is what it parses.", "Add a flag", ""},
		{"Add a flag", "SUBJECT: …", "Add a flag", ""},
	} {
		if c.body == "*" {
			c.body = c.task
		}
		if got, want := Message(c.task, []string{c.reply, "A later reply."}), strings.TrimSpace(c.subject+"\n\n"+c.body)+"\n"; got != want {
			t.Errorf("%q with %q:\n got %q\nwant %q", c.task, c.reply, got, want)
		}
	}
}

func TestNamesOfSecrets(t *testing.T) {
	for _, name := range []string{".env", "app/.env.production", "id_rsa", "tls/server.KEY", "aws/credentials", "secrets.yaml"} {
		if !looksSecret(name) {
			t.Errorf("%s is not taken for one", name)
		}
	}
	for _, name := range []string{".env.example", "id_rsa.pub", "secrets.go", "credentials_test.py", "env.ts", "keyboard.c"} {
		if looksSecret(name) {
			t.Errorf("%s is taken for one", name)
		}
	}
}
