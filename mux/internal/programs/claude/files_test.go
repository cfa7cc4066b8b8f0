package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

func TestStatusFile(t *testing.T) {
	dir, pid := t.TempDir(), os.Getpid()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	getenv := func(name string) string { return map[string]string{"CLAUDE_CONFIG_DIR": dir}[name] }
	check := func(started string, want programs.Memory) {
		t.Helper()
		write(fmt.Sprintf("sessions/%d.json", pid), fmt.Sprintf(`{"sessionId":"11111111-a","procStart":%q,"status":"busy"}`, started))
		got, err := Program{}.Recall(programs.Conversation{PIDs: []int{pid}, Offset: -1, Getenv: getenv})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
	path := write("projects/-work/11111111-a.jsonl", "")
	check(startTicks(pid), programs.Memory{Session: "11111111-a", Transcript: path, State: programs.Active})
	if startTicks(pid) != "" {
		check("1"+startTicks(pid), programs.Memory{}) // left by an earlier process with this pid
	}
}

func TestATranscriptTellsAReplyFromAPause(t *testing.T) {
	const (
		shell   = `{"type":"user","toolUseResult":{"backgroundTaskId":"b1"}}`
		monitor = `{"type":"user","toolUseResult":{"taskId":"b1","timeoutMs":60000,"persistent":false}}`
		todo    = `{"type":"user","toolUseResult":{"taskId":"1","success":true}}`
		wakeup  = `{"type":"user","toolUseResult":{"scheduledFor":1798375320000}}`
		fired   = `{"type":"system","subtype":"scheduled_task_fire"}`
		stopped = `{"type":"assistant","message":{"id":"0","content":[{"type":"tool_use","input":{"task_id":"b1"}}]}}`
		event   = `{"type":"user","message":{"content":"<task-notification><task-id>b1</task-id><event>ok</event></task-notification>"}}`
		notice  = `"<task-notification><task-id>b1</task-id><status>completed</status><event>ok</event></task-notification>"`
		queued  = `{"type":"queue-operation","operation":"enqueue","content":` + notice + `}`
		heard   = `{"type":"user","message":{"content":` + notice + `}}`
	)
	reply := []programs.Event{{Kind: programs.Reply, Text: "Said."}}
	pause := []programs.Event{{Kind: programs.Working, Text: "Said.", Shells: true}}
	late := []programs.Event{reply[0], {Kind: programs.Working, Woken: true}}
	for name, c := range map[string]struct {
		records []string
		agents  int
		want    []programs.Event
	}{
		"a shell":                  {[]string{shell}, 0, pause},
		"a shell that was stopped": {[]string{shell, stopped}, 0, reply},
		"a shell that has ended":   {[]string{shell, queued, heard}, 0, reply},
		"a shell's late notice":    {[]string{shell, queued}, 0, late},
		"a monitor after an event": {[]string{monitor, event}, 0, pause},
		"a monitor that has ended": {[]string{monitor, event, queued, heard}, 0, reply},
		"an item of a to-do list":  {[]string{todo}, 0, reply},
		"a subagent":               {nil, 1, pause},
		"a subagent's late notice": {[]string{queued}, 1, late},
		"a wake-up":                {[]string{wakeup}, 0, []programs.Event{{Kind: programs.Working, Text: "Said.", Shells: true, Until: time.UnixMilli(1798375320000)}}},
		"a wake-up that has come":  {[]string{wakeup, fired}, 0, reply},
	} {
		path := filepath.Join(t.TempDir(), "t.jsonl")
		records := append(c.records, `{"type":"assistant","message":{"id":"1","content":"Said."}}`,
			fmt.Sprintf(`{"type":"system","subtype":"turn_duration","pendingBackgroundAgentCount":%d}`, c.agents), "")
		if err := os.WriteFile(path, []byte(strings.Join(records, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := Program{}.Recall(programs.Conversation{Transcript: path})
		if diff := cmp.Diff(c.want, got.Events); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}
