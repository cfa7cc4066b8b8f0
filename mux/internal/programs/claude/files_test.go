package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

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
