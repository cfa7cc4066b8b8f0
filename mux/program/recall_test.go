package program

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/mux/internal/programs/claude"
	"github.com/rkflow/rkflow/mux/internal/programs/codex"
	"github.com/rkflow/rkflow/mux/internal/programs/gemini"
	"github.com/rkflow/rkflow/mux/internal/programs/opencode"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

func only(name, value string) func(string) string {
	return func(key string) string { return map[string]string{name: value}[key] }
}

func recalled(t *testing.T, p Program, c Conversation) Memory {
	t.Helper()
	m, err := p.Recall(c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func briefs(events []Event) (text string) {
	for _, e := range events {
		text += brief(e) + "\n"
	}
	return text
}

func TestRecallsRecordedTranscripts(t *testing.T) {
	for _, p := range inGo() {
		m := recalled(t, p, Conversation{Transcript: testdata(p, "transcript.jsonl")})
		tokens := "unknown"
		if m.Tokens != nil {
			tokens = fmt.Sprint(*m.Tokens)
		}
		golden(t, testdata(p, "transcript.golden"), briefs(m.Events)+"tokens "+tokens+"\n")
	}
}

// However a transcript is cut as it grows, each event comes once.
func TestRecallAsItGrows(t *testing.T) {
	for _, p := range []Program{claude.Program{}, codex.Program{}, opencode.Program{}} {
		whole := read(t, testdata(p, "transcript.jsonl"))
		c := Conversation{Transcript: filepath.Join(t.TempDir(), "t.jsonl")}
		got := recalled(t, p, c).Events // it is not there yet
		for n := 0; n < len(whole); {
			n = min(n+701, len(whole))
			write(t, c.Transcript, whole[:n])
			m := recalled(t, p, c)
			got, c.Offset = append(got, m.Events...), m.Size
		}
		c.Offset = 0
		equal(t, p.Name(), briefs(got), briefs(recalled(t, p, c).Events))
		c.Offset = -1
		equal(t, p.Name()+" with no offset", recalled(t, p, c).Events, nil)
	}
}

func TestLongReply(t *testing.T) {
	reply := strings.Repeat("é€ ", 100_000) + "end"
	path := filepath.Join(t.TempDir(), "t.jsonl")
	write(t, path, `{"type":"assistant","message":{"content":[{"type":"text","text":"`+reply+`"}],"usage":{"input_tokens":7}}}
{"type":"system","subtype":"turn_duration"}
`)
	m := recalled(t, claude.Program{}, Conversation{Transcript: path})
	equal(t, "events", m.Events, []Event{{Kind: Reply, Text: reply}})
	equal(t, "tokens", m.Tokens, new(7))
}

func TestCodexTranscriptIsFound(t *testing.T) {
	const id = "01a2aebd-af3e-7330-979b-6ae924d0d2ac"
	dir := t.TempDir()
	path := filepath.Join(dir, "sessions/2026/12/25/rollout-2026-12-25T19-46-36-"+id+".jsonl")
	write(t, path, read(t, testdata(codex.Program{}, "transcript.jsonl")))
	equal(t, "by session", recalled(t, codex.Program{}, Conversation{Session: id, Getenv: only("CODEX_HOME", dir)}).Transcript, path)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	equal(t, "by process", recalled(t, codex.Program{}, Conversation{PIDs: []int{os.Getpid()}}).Session, id)
}

func TestGeminiIsFoundByItsPrompt(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".gemini/projects.json"), `{"projects":{"/work":"work"}}`)
	write(t, filepath.Join(dir, ".gemini/tmp/work/chats/session-2026-12-25T19-46-11111111.jsonl"), read(t, testdata(gemini.Program{}, "transcript.jsonl")))
	c := Conversation{Dir: "/work", Prompt: "two", Sent: transcript.Written("2026-12-25T19:46:44Z"), Getenv: only("HOME", dir)}
	if err := os.Chtimes(filepath.Join(dir, ".gemini/tmp/work/chats/session-2026-12-25T19-46-11111111.jsonl"), c.Sent, c.Sent); err != nil {
		t.Fatal(err)
	}
	m := recalled(t, gemini.Program{}, c)
	equal(t, "session", m.Session, "11111111-2222-4333-8444-555555555555")
	equal(t, "first event", m.Events[0], Event{Kind: Prompt, Text: "two"})
	c.Prompt = "one"
	equal(t, "a prompt from before it was sent", recalled(t, gemini.Program{}, c).Session, "")
}
