package transcript

import "github.com/rkflow/rkflow/mux/internal/programs"

// Calls gives each record of a file, from an offset on, to add.
func Calls[R any](file string, offset int64, add func(R, *programs.Calls)) (calls programs.Calls, err error) {
	m, err := Read(programs.Memory{Transcript: file}, func(t *File, _ *programs.Memory) {
		for _, r := range Forward[R](t, offset) {
			add(r, &calls)
		}
	})
	calls.Size = m.Size
	return calls, err
}
