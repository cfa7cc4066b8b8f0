package forge

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestWhichAnswersAreWaitedOut(t *testing.T) {
	const never = -1
	for _, c := range []struct {
		stdout, stderr string
		exit           int
		want           time.Duration
	}{
		{"HTTP/2.0 403 Forbidden\nX-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1090\r\n\r\n{}", "", 1, 90 * time.Second},
		{"HTTP/2.0 403 Forbidden\nRetry-After: 7\r\n\r\n{}", "", 1, 7 * time.Second},
		{"HTTP/2.0 403 Forbidden\n\r\nYou have exceeded a secondary rate limit", "", 1, time.Minute},
		{"HTTP/2.0 429 Too Many Requests\n\r\n", "", 1, time.Minute},
		{"HTTP/2.0 403 Forbidden\nX-Ratelimit-Remaining: 12\r\nX-Ratelimit-Reset: 1090\r\n\r\n{}", "", 1, never},
		{"HTTP/2.0 502 Bad Gateway\n\r\n<html>", "gh: HTTP 502", 1, 0},
		{"HTTP/2.0 422 Unprocessable Entity\n\r\n{}", "gh: the connection is no branch (HTTP 422)", 1, never},
		{"HTTP/2.0 200 OK\n\r\n[{", "unexpected EOF", 1, 0},
		{"HTTP/2.0 200 OK\n\r\n[{", "", -1, 0},
		{"HTTP/2.0 200 OK\n\r\n", "the response contains terminal escape sequences", 1, never},
		{"", "error connecting to api.github.com", 1, 0},
		{"", "unable to expand placeholder in path: failed to run git: signal: killed", 1, 0},
		{"", "To get started with GitHub CLI, please run:  gh auth login", 4, never},
	} {
		got, passing := parse(strings.NewReader(c.stdout), c.stderr, c.exit).retryAfter(time.Unix(1000, 0))
		if !passing {
			got = never
		}
		if got != c.want {
			t.Errorf("%q, %q: got %v, want %v", c.stdout, c.stderr, got, c.want)
		}
	}
}

func TestTheNameInARemote(t *testing.T) {
	for remote, want := range map[string]string{
		"https://github.com/ann/app.js.git": "ann/app.js", "https://ann@github.com/ann/app/": "ann/app", "git@github.com:ann/app.git": "ann/app",
		"ssh://git@ssh.github.com:443/ann/app": "ann/app", "work:ann/app": "ann/app", "/srv/app.git": "", "../app": "", "file:///srv/app.git": "",
	} {
		if got := nameIn(remote); got != want {
			t.Errorf("%s: got %q, want %q", remote, got, want)
		}
	}
}

func TestWhatCountsAsACheck(t *testing.T) {
	var l listing
	if err := json.Unmarshal([]byte(`{"check_runs": [
		{"id": 1, "name": "replaced", "status": "completed", "conclusion": "cancelled"},
		{"id": 2, "name": "sibling", "status": "completed", "conclusion": "cancelled"},
		{"id": 3, "name": "replaced", "status": "completed", "conclusion": "success"},
		{"id": 4, "name": "slow", "status": "completed", "conclusion": "timed_out", "check_suite": {"id": 7}},
		{"id": 5, "name": "deploy", "status": "completed", "conclusion": "action_required"},
		{"id": 6, "name": "queued", "status": "queued", "conclusion": null},
		{"id": 10, "name": "title", "status": "completed", "conclusion": "failure", "check_suite": {"id": 20}},
		{"id": 11, "name": "title", "status": "completed", "conclusion": "success", "check_suite": {"id": 21}},
		{"id": 12, "name": "labelled", "status": "completed", "conclusion": "failure", "check_suite": {"id": 20}},
		{"id": 13, "name": "labelled", "status": "completed", "conclusion": "skipped", "check_suite": {"id": 21}},
		{"id": 14, "name": "test", "status": "completed", "conclusion": "failure", "check_suite": {"id": 21}},
		{"id": 15, "name": "test", "status": "completed", "conclusion": "success", "check_suite": {"id": 22}}
	], "statuses": [{"context": "jenkins", "state": "error"}, {"context": "licence", "state": "pending"}], "workflow_runs": [
		{"name": "with jobs", "status": "completed", "conclusion": "failure", "check_suite_id": 7},
		{"name": "invalid", "status": "completed", "conclusion": "failure", "check_suite_id": 8},
		{"name": "of a fork", "status": "completed", "conclusion": "action_required"},
		{"status": "completed", "check_suite_id": 20, "workflow_id": 1, "event": "pull_request"},
		{"status": "completed", "check_suite_id": 21, "workflow_id": 1, "event": "pull_request"},
		{"status": "completed", "check_suite_id": 22, "workflow_id": 1, "event": "push"},
		{"name": "between jobs", "status": "in_progress"}
	]}`), &l); err != nil {
		t.Fatal(err)
	}
	got := map[string][]string{}
	for _, c := range l.checks() {
		state := "passed"
		if c.Pending {
			state = "pending"
		} else if c.Failed {
			state = "failed"
		}
		got[state] = append(got[state], c.Name)
	}
	if diff := cmp.Diff(map[string][]string{
		"passed": {"replaced", "title", "labelled", "test"}, "failed": {"slow", "labelled", "test", "jenkins", "invalid", "sibling"},
		"pending": {"deploy", "queued", "licence", "of a fork", "between jobs"},
	}, got); diff != "" {
		t.Error(diff)
	}
}
