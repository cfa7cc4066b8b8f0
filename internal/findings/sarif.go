package findings

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/rkflow/rkflow/internal/text"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifRule struct {
	ID       string       `json:"id"`
	Short    sarifMessage `json:"shortDescription"`
	Full     sarifMessage `json:"fullDescription"`
	Help     sarifMessage `json:"help"`
	Defaults struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level   string       `json:"level"`
	Message sarifMessage `json:"message"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId"`
	Level        string            `json:"level"`
	Message      sarifMessage      `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

// SARIF writes findings as a SARIF 2.1.0 log, with a rule for each severity. incomplete, unless it is
// empty, says why there may be more: without it, a failed review would read as a clean one.
func SARIF(found []Finding, incomplete string) ([]byte, error) {
	run := sarifRun{Invocations: []sarifInvocation{{Successful: incomplete == ""}}, Results: []sarifResult{}}
	if incomplete != "" {
		run.Invocations[0].Notifications = []sarifNotification{{"error", plainMessage(incomplete)}}
	}
	run.Tool.Driver.Name = "rkflow"
	for _, s := range severities() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, s.rule())
	}
	for _, f := range found {
		if err := f.Severity.Check(); err != nil {
			return nil, err
		}
		run.Results = append(run.Results, f.result())
	}
	log, err := json.MarshalIndent(sarifLog{sarifSchema, "2.1.0", []sarifRun{run}}, "", "  ")
	return append(log, '\n'), err
}

func (s Severity) level() string {
	if s == Minor {
		return "note"
	}
	return "error"
}

func (s Severity) rule() sarifRule {
	meaning := map[Severity]string{
		Critical: "A security hole or a loss of data.",
		Major:    "A problem that should not reach the main branch.",
		Minor:    "A lesser problem.",
	}
	rule := sarifRule{
		ID: string(s), Short: sarifMessage{fmt.Sprintf("A %s finding of a review", s)}, Full: sarifMessage{meaning[s]},
		Help: sarifMessage{"A coding agent reported this. Check it against the code before you apply its fix."},
	}
	rule.Defaults.Level = s.level()
	return rule
}

// result gives every finding a relative path and a line, since GitHub refuses a log in which one has none.
func (f Finding) result() sarifResult {
	var at sarifLocation
	at.Physical.Artifact.URI, at.Physical.Region.StartLine = relativeURI(f.File), max(f.Line, 1)
	said := f.description()
	if f.Missing != "" {
		at.Physical.Region.StartLine = 1
		said += fmt.Sprintf(" It was given as %s:%d.", f.File, f.Line)
	}
	if f.Reviewer != "" {
		said += "\nFound by " + f.Reviewer + "."
	}
	return sarifResult{
		RuleID: string(f.Severity), Level: f.Severity.level(), Message: plainMessage(said), Locations: []sarifLocation{at},
		Fingerprints: map[string]string{"fileAndProblem/v1": fmt.Sprintf("%.16x", sha256.Sum256([]byte(f.File+"\x00"+f.Problem)))},
	}
}

func relativeURI(file string) string {
	inside := url.URL{Path: cmp.Or(path.Clean("/" + file)[1:], ".")}
	return strings.ReplaceAll(inside.EscapedPath(), ":", "%3A") // it would end a scheme
}

// plainMessage escapes what SARIF would read as a placeholder, such as {0}, or as a link.
func plainMessage(s string) sarifMessage {
	s = strings.NewReplacer("{", "{{", "}", "}}").Replace(text.Safe(s))
	if mayLink(s) {
		s = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(s)
	}
	return sarifMessage{s}
}
