package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
)

func TestAFreshMessageWaitsForItsToolCalls(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.jsonl")
	check := func(records string, want programs.Memory) {
		t.Helper()
		if err := os.WriteFile(path, []byte(records), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := Program{}.Recall(programs.Conversation{Dir: "/work", Transcript: path})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
	message := fmt.Sprintf(`{"id":"1","type":"gemini","model":"m","content":"Let me look.","timestamp":%q`,
		time.Now().Add(replySettle*9/10).Format(time.RFC3339Nano))
	check(message+"}\n", programs.Memory{Transcript: path})

	records := message + "}\n" + message + `,"toolCalls":[` +
		`{"name":"read_file","args":{"file_path":"a"},"status":"scheduled"},` +
		`{"name":"run_shell_command","args":{"command":"ls","dir_path":"sub"},"status":"scheduled"}]}` + "\n"
	ls := approve.Request{Kind: approve.Command, Tool: "run_shell_command", Command: "ls", Dir: "/work/sub"}
	check(records, programs.Memory{
		Transcript: path, Size: int64(len(records)),
		Events: []programs.Event{{Kind: programs.Permission, Request: &ls}}, Pending: []approve.Request{ls},
	})
}
