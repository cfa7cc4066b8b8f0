package findings

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
)

// validateSARIF holds a log against the published schema.
func validateSARIF(t *testing.T, log []byte) error {
	t.Helper()
	published, err := os.ReadFile("testdata/sarif-schema-2.1.0.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(published, &schema); err != nil {
		t.Fatal(err)
	}
	// The validator does not read draft 4. The keywords that this schema validates with mean the same in draft 7.
	schema.Schema = "http://json-schema.org/draft-07/schema#"
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := json.Unmarshal(log, &value); err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(value)
}

func awkwardFindings() []Finding {
	return []Finding{
		{Severity: Critical, File: "a b/c:d#é.go", Line: 7, Problem: "See [this](1) and {0}.\x1b[31m", Fix: "No.", Reviewer: "a, b"},
		{Severity: Major, File: "/../etc/x", Line: 9, Missing: MissingFile},
		{Severity: Minor, File: "db.go", Line: 0},
		{Severity: Minor, File: "", Line: -3, Missing: MissingFile},
	}
}

func TestSARIFFitsThePublishedSchema(t *testing.T) {
	for _, found := range [][]Finding{nil, awkwardFindings()} {
		for _, incomplete := range []string{"", "security died"} {
			log, err := SARIF(found, incomplete)
			if err != nil {
				t.Fatal(err)
			}
			if err := validateSARIF(t, log); err != nil {
				t.Errorf("%v in:\n%s", err, log)
			}
		}
	}
	log, _ := SARIF(awkwardFindings(), "")
	if validateSARIF(t, bytes.ReplaceAll(log, []byte(`"startLine": 7`), []byte(`"startLine": 0`))) == nil {
		t.Error("the schema lets line 0 through, so it is not being applied")
	}
}

func TestEverySARIFResultHasARelativePathAndALine(t *testing.T) {
	var uris []string
	var lines []int
	for _, f := range awkwardFindings() {
		place := f.result().Locations[0].Physical
		uris, lines = append(uris, place.Artifact.URI), append(lines, place.Region.StartLine)
	}
	if diff := cmp.Diff([]string{"a%20b/c%3Ad%23%C3%A9.go", "etc/x", "db.go", "."}, uris) + cmp.Diff([]int{7, 1, 1, 1}, lines); diff != "" {
		t.Error(diff)
	}
	if got := awkwardFindings()[0].result().Message.Text; got != "See \\[this\\](1) and {{0}}.\nFix: No.\nFound by a, b." {
		t.Errorf("the message is %q", got)
	}
}
