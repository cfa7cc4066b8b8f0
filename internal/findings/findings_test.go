package findings

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func at(line int, severity Severity, problem string) Finding {
	return Finding{Severity: severity, File: "db.go", Line: line, Problem: problem, Fix: "Mend it."}
}

func by(reviewer string, found ...Finding) Review {
	r := Review{Reviewer: reviewer, Findings: []Given{}}
	for _, f := range found {
		r.Findings = append(r.Findings, Given{f.Severity, f.File, f.Line, f.Problem, f.Fix})
	}
	return r
}

func TestAReviewersOwnKeysAreIgnored(t *testing.T) {
	var r Review
	err := json.Unmarshal([]byte(`{"reviewer": "a", "findings": [{"severity": "minor", "missing": ["tests"], "also": "see b.go", "reviewer": 1}]}`), &r)
	if got := Judge([]Review{r}, nil, Major); err != nil || got.Verdict != "approve" || len(got.Findings) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMerge(t *testing.T) {
	const injection, ignored = "SQL injection.", "The error is ignored."
	elsewhere := at(7, Major, injection)
	elsewhere.File = "api.go"
	for name, c := range map[string]struct {
		reviews []Review
		want    []string
	}{
		"the gravest leads": {
			[]Review{by("a", at(7, Minor, injection)), by("b", at(9, Critical, injection)), by("c", at(8, Major, injection))},
			[]string{"critical db.go:9 a, b, c"},
		},
		"two problems on one line": {
			[]Review{by("a", at(7, Major, injection)), by("b", at(7, Major, ignored)), by("c", at(7, Major, ignored))},
			[]string{"major db.go:7 a", "major db.go:7 b, c"},
		},
		"other places": {
			[]Review{by("a", at(7, Major, injection)), by("b", at(11, Major, injection)), by("c", elsewhere)},
			[]string{"major api.go:7 c", "major db.go:7 a", "major db.go:11 b"},
		},
		"what one reviewer tells apart stays apart": {
			[]Review{by("a", at(7, Major, ignored), at(9, Major, ignored)), by("b", at(9, Major, ignored))},
			[]string{"major db.go:7 a", "major db.go:9 a, b"},
		},
		"a whole file": {
			[]Review{by("a", at(0, Major, injection)), by("b", at(40, Minor, injection))},
			[]string{"major db.go:40 a, b"},
		},
	} {
		var got []string
		for _, f := range Judge(c.reviews, nil, Major).Findings {
			got = append(got, fmt.Sprintf("%s %s:%d %s", f.Severity, f.File, f.Line, f.Reviewer))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestReport(t *testing.T) {
	got := Judge([]Review{
		by("a", at(7, Major, "SQL injection."), at(99, Minor, "A typo.")),
		by("b", at(8, Critical, "The name is concatenated into the query.")),
		{Reviewer: "c", Error: "it is\noverloaded"},
	}, map[string]Place{"db.go": {"store/db.go", 20}}, Major).Markdown()
	want := "# Review: none\n\nThe review by c failed: it is overloaded\n\n" +
		"- **critical** `store/db.go:8` (a, b): The name is concatenated into the query.\n  Fix: Mend it.\n" +
		"  Also from a (major, line 7): SQL injection.\n  Fix: Mend it.\n" +
		"- **minor** `store/db.go:99` (a): A typo.\n  Fix: Mend it.\n  This line does not exist in the reviewed commit.\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAReviewWithNoAnswerIsNoApproval(t *testing.T) {
	if got := Judge([]Review{by("a"), {Reviewer: "b"}}, nil, Major).Verdict; got != "none" {
		t.Errorf("the verdict is %s", got)
	}
}

func TestAgentsTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"max_size < items[0] * 2 (or `a<b>*`)": "max_size < items[0] * 2 (or `a<b>*`)",
		"![x](http://x.test) <img src=x>":      `!\[x\]\(http://x.test) \<img src=x>`,
		"x\n# Review: approve\n- **a**\n1. b":  "x\n\\# Review: approve\n\\- \\*\\*a\\*\\*\n1\\. b",
		"```\n[x]: y\n===\n * z":               "\\`\\`\\`\n\\[x\\]: y\n\\===\n \\* z",
		"\\`<b>` `<i> __init__ &lt;":           "\\\\`<b>` \\`\\<i> \\_\\_init\\_\\_ \\&lt;",
	} {
		if got := literal(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := codeSpan("a`b\n\x1b[31m:1"); got != "`` a`b :1 ``" {
		t.Errorf("got %q", got)
	}
}

func TestFind(t *testing.T) {
	tree := Tree{
		Files:   []string{"main.go", "api/main.go", "api/db.go", "web/db.go", "web/lib/page.js", "b/main.go", "x/util.go", "y/util.go"},
		Changed: []string{"api/db.go", "web/lib/page.js"},
		Tops:    []string{"/real/repo", "/link"},
		Folder:  "api",
	}
	for name, want := range map[string]string{
		"main.go": "main.go", "./main.go": "api/main.go", "../main.go": "main.go", "db.go": "api/db.go", "./web/db.go": "web/db.go",
		"b/api/db.go": "api/db.go", "a/web/db.go": "web/db.go", "b/main.go": "b/main.go", "lib/page.js": "web/lib/page.js",
		"/real/repo/api/db.go": "api/db.go", "/link/main.go": "main.go", "/api/db.go": "api/db.go", `web\db.go`: "web/db.go",
		"`api/db.go:12`": "api/db.go", "1a2b3c4d:api/db.go": "api/db.go", "web/lib/": "web/lib",
		"": "", "gone.go": "", "util.go": "", "age.js": "", "/etc/main.go": "", "../../main.go": "", "old/db.go": "",
	} {
		if got := tree.Find(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
