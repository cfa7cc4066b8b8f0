package job

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOutputIsCutOnceItsFolderIsFull(t *testing.T) {
	const printed = 3 * MaxOutput
	for taken, kept := range map[int64]int{0: printed, maxFolder - 2*MaxOutput: 2 * MaxOutput, maxFolder: MaxOutput} {
		folder := t.TempDir()
		earlier, j := Job(filepath.Join(folder, "earlier")), Job(filepath.Join(folder, "this"))
		err := errors.Join(os.Mkdir(string(earlier), 0o700), os.Mkdir(string(j), 0o700),
			os.WriteFile(earlier.OutputFile(), nil, 0o600), os.Truncate(earlier.OutputFile(), taken)) // a hole takes no room
		out, failed := j.openOutput()
		if err = errors.Join(err, failed); err != nil {
			t.Fatal(err)
		}
		for range 4 {
			out.write(make([]byte, printed/4))
		}
		loss := out.result(0, &tail{}).Loss
		data, err := os.ReadFile(j.OutputFile())
		if got := strings.Count(string(data), "\x00"); errors.Join(err, out.file.Close()) != nil || got != kept {
			t.Errorf("beside %d bytes, %d are kept and not %d: %v", taken, got, kept, err)
		}
		if strings.Contains(loss, "limit of 2 GiB") != (kept < printed) {
			t.Errorf("beside %d bytes, the loss is %q", taken, loss)
		}
	}
}
