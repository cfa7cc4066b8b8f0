package e2e

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// smallDisk puts the state folder on a file system of its own.
func (r rig) smallDisk() { r.mountSmall(r.State) }

func (r rig) mountSmall(dir string) {
	_ = os.Mkdir(dir, 0o700)
	if exec.Command("mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", dir).Run() != nil {
		r.t.Skip("this needs leave to mount a tmpfs")
	}
	r.t.Cleanup(func() { _ = exec.Command("umount", "-l", dir).Run() })
}

func TestAFullDiskStopsARunThatThenResumes(t *testing.T) {
	r := newRig(t)
	r.smallDisk()
	gate, reply := r.Gate("read"), strings.Repeat("long ", 20000)+"end"
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Wait: gate.Pause(), Reply: reply}}, askThrice)
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	_ = os.WriteFile(r.State+"/filler", make([]byte, 4<<20), 0o600)
	gate.Open()
	contains(t, runner.Wait().Want(1).Stderr, "no space left on device", "rkflow resume r")
	contains(t, r.Run("run", r.Root+"/flow.yaml", "--id", "second").Want(1).Stderr, "no space left on device")
	_ = os.Remove(r.State + "/filler")
	r.Exec(r.Command("mount", "-o", "remount,size=20m", r.State)).Want(0)
	equal(t, "the reply", output(t, r.resume().Want(0), "reply"), reply)
	took(t, a, "prompt 1", "prompt 2", "prompt 3")
}

func TestAReadOnlyStateFolderCanStillBeRead(t *testing.T) {
	r := newRig(t)
	r.smallDisk()
	r.flow("steps: [human: Go on]")
	r.run().Want(3)
	r.Exec(r.Command("mount", "-o", "remount,ro", r.State)).Want(0)
	equal(t, "the status", r.status().Status, "waiting")
	contains(t, r.answer("yes").Want(1).Stderr, "read-only file system", r.State)
	r.Exec(r.Command("mount", "-o", "remount,rw", r.State)).Want(0)
	r.answer("yes").Want(0)
}

func TestADamagedStoreSparesTheOtherRuns(t *testing.T) {
	r := newRig(t)
	flow := r.flow("steps: [human: Go on]")
	r.run().Want(3)
	r.Run("run", flow, "--id", "other", "--unattended").Want(3)
	path := r.State + "/runs/r/run.db"
	whole := r.Read(path)
	r.Write(path, whole[:9000])
	contains(t, r.resume().Want(1).Stderr, "damaged", path)
	contains(t, r.Run("runs").Want(0).Stdout, "damaged", "waiting")
	r.Run("answer", "other", "yes", "--resume").Want(0)
	r.Write(path, whole)
	r.answer("yes").Want(0)
}

func TestAStoreFromANewerRkflowIsRefused(t *testing.T) {
	r := newRig(t)
	r.flow("steps: [human: Go on]")
	r.run().Want(3)
	r.rewrite(func(bucket string, value []byte) []byte {
		if bucket == "format" {
			return []byte("2000")
		}
		return value
	})
	contains(t, r.resume().Want(1).Stderr, "runs/r/run.db", "a newer rkflow wrote it")
}

// rewrite changes every value in the run's file.
func (r rig) rewrite(change func(bucket string, value []byte) []byte) {
	db, err := bolt.Open(r.State+"/runs/r/run.db", 0o600, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	defer db.Close()
	err = db.Update(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bolt.Bucket) (err error) {
			values := map[string][]byte{}
			_ = b.ForEach(func(k, v []byte) error { values[string(k)] = change(string(name), v); return nil })
			for k, v := range values {
				if err == nil {
					err = b.Put([]byte(k), v)
				}
			}
			return err
		})
	})
	if err != nil {
		r.t.Fatal(err)
	}
}

// jump is a jump of the clock as the run sees it: every time that it has stored moves the other way.
func (r rig) jump(by time.Duration) {
	times := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)`)
	r.rewrite(func(bucket string, value []byte) []byte {
		if bucket == "format" {
			return value
		}
		record := times.ReplaceAllFunc(value[crc32.Size:], func(text []byte) []byte {
			at, _ := time.Parse(time.RFC3339Nano, string(text))
			return []byte(at.Add(-by).Format(time.RFC3339Nano))
		})
		return append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(record)), record...)
	})
}

func TestAClockThatJumpsBackMakesNoWaitLonger(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("rm -rf build"), policy+`
steps:
  - {ask: a, prompt: x}
  - parallel:
      - sleep: 2
      - {run: touch started; sleep 600, timeout: 2, check: false}
      - {human: Anyone, default: no, timeout: 2}
`)
	r.run().Want(3)
	r.jump(-24 * time.Hour)
	runner := r.Start("answer", "r", "allow", "--resume")
	r.Wait("the command", func() bool { return r.Exists("started") || !runner.Running() })
	runner.Kill()
	r.jump(-24 * time.Hour)
	r.resume().Want(0)
	took(t, a, "x")
}

func TestAClockThatJumpsAheadLosesNoReply(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause()}}, "steps: [{ask: a, prompt: x, timeout: 1h}]")
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	runner.Kill()
	gate.Open()
	a.WaitFor(scripted.Ended, 1)
	r.jump(24 * time.Hour)
	r.resume().Want(0)
}

func TestAStoppedTmuxServerIsNotGone(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{}, twoTurns)
	runner := r.start()
	r.pending("question")
	server, _ := strconv.Atoi(r.Tmux("rkflow-r", "display", "-p", "#{pid}"))
	_ = syscall.Kill(server, syscall.SIGSTOP)
	defer func() { _ = syscall.Kill(server, syscall.SIGCONT) }()
	r.Run("answer", "r", "yes").Want(0)
	r.Wait("the runner to say why it waits", func() bool { return strings.Contains(runner.Stderr(), "tmux does not answer") })
	equal(t, "the agent's state", r.status().Agents[0].State, "unknown")
	_ = syscall.Kill(server, syscall.SIGCONT)
	runner.Wait().Want(0)
	took(t, a, "first", "second")
}

func TestADeletedWorkingDirectory(t *testing.T) {
	r := newRig(t)
	r.flow("steps: [human: Go on, run: touch made]")
	runner := r.start()
	r.pending("question")
	work := r.Work
	_ = os.Rename(work, work+".away")
	r.Work = r.Root
	r.Run("answer", "r", "yes").Want(0)
	contains(t, runner.Wait().Want(1).Stderr, "the directory "+work+" does not exist")
	contains(t, r.resume().Want(1).Stderr, "the run's directory is gone")
	_ = os.Rename(work+".away", work)
	r.resume().Want(0)
	equal(t, "the command ran", r.Exists(work+"/made"), true)
}

func TestTheBinaryIsReplacedInMidRun(t *testing.T) {
	r := newRig(t)
	path := r.Root + "/rkflow"
	install := func() {
		r.Exec(r.Command("sh", "-c", `cp "$0" "$1.new" && mv "$1.new" "$1"`, testrig.Bin(t), path)).Want(0)
	}
	install()
	a := r.solo(scripted.Script{}, "steps:\n  - {ask: a, prompt: first}\n  - human: Go on\n  - run: 'true'\n  - {ask: a, prompt: second}\n")
	runner := r.Launch(r.Command(path, r.runArgs(nil)...))
	r.pending("question")
	install()
	r.Run("answer", "r", "yes").Want(0)
	runner.Wait().Want(0)
	took(t, a, "first", "second")
}

// peak gives the most memory that a process has held, in MB.
func peak(t *testing.T, pid int) (kB int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Skip("memory is read from /proc")
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &kB)
	return kB / 1000
}

func TestWhatIsOverALimitIsCutOrRefusedInLittleMemory(t *testing.T) {
	r := newRig(t)
	r.plain("", `hook ready; while read l; do hook active "$l"; head -c 40000000 /dev/zero | tr '\0' x | "$RKFLOW_BIN" hook custom idle; done`, `
inputs: {big: {}}
steps:
  - {id: output, run: yes | head -c 400000000}
  - {id: beyond, run: 'tail -c +268435457 ${{ steps.output.output_file }}'}
  - run: rm ${{ steps.output.output_file }}
  - {id: reply, ask: a, prompt: x, check: false}
  - {id: prompt, ask: a, prompt: "${{ inputs.big }}", check: false}
  - {id: items, each: 1..200000, steps: [log: x], check: false}
  - human: Look
outputs:
  all: ${{ steps.output.truncated }} ${{ steps.reply.error }} ${{ steps.prompt.error }} ${{ steps.items.error }}
  beyond: ${{ steps.beyond.output }}
`)
	runner := r.start("--file", "big="+r.Write(r.Root+"/big", strings.Repeat("x", 8<<20+1)))
	r.pending("question")
	if mb := peak(t, runner.PID); mb > 250 && os.Getenv("GORACE") == "" { // the race detector needs memory of its own
		t.Errorf("the runner has held %d MB", mb)
	}
	r.Run("answer", "r", "yes").Want(0)
	result := runner.Wait().Want(0)
	contains(t, output(t, result, "all"), "true", "more than the limit of 32 MiB", "the limit is 8388608", "200000")
	equal(t, "the file after 256 MiB", output(t, result, "beyond"), "\n[rkflow: 131564544 bytes are missing here: the file has reached its limit of 256 MiB]")
}
