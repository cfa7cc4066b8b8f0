package doctor

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux/program"
)

// overProtocol gives one finding for all the built-in profiles that speak a protocol, and the names of the other programs.
func overProtocol(profiles runner.Profiles) (others []string, found []Finding) {
	var protocol string
	var installed, missing []string
	for _, name := range profiles.Names() {
		p, builtIn := program.Named(name)
		if !builtIn || !p.Traits().Protocol || slices.ContainsFunc(profiles.Files(), func(f program.File) bool { return f.Name == name }) {
			others = append(others, name)
		} else if runner.Executable(p) == "" {
			protocol = name
		} else if _, err := exec.LookPath(runner.Executable(p)); err != nil {
			missing = append(missing, name)
		} else if p.Traits().Tried == "" {
			installed = append(installed, name+" (not tried)")
		} else {
			installed = append(installed, name)
		}
	}
	var parts []string
	if len(installed) > 0 {
		parts = append(parts, "installed: "+strings.Join(installed, ", "))
	}
	if len(missing) > 0 {
		parts = append(parts, "not installed: "+strings.Join(missing, ", "))
	}
	if len(parts) == 0 {
		return others, nil
	}
	return others, []Finding{{cmp.Or(protocol, "protocols"), OK, strings.Join(parts, "; "), ""}}
}
