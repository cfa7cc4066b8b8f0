package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
)

// instructionFlags give the flow's instructions after the user's own, which the flag would replace.
func instructionFlags(l programs.Launch) []string {
	if l.Instructions == "" {
		return nil
	}
	return []string{"-c", "developer_instructions=" + launch.JSON(strings.TrimSpace(ownInstructions(l)+"\n\n"+l.Instructions))}
}

// ownInstructions gives those of the highest layer of settings that has any.
func ownInstructions(l programs.Launch) string {
	read := func(text []byte) string {
		var config struct {
			Instructions string `toml:"developer_instructions"`
		}
		_ = toml.Unmarshal(text, &config) // Codex itself reports a broken file
		return config.Instructions
	}
	for _, arg := range slices.Backward(l.Args) {
		if value, ok := strings.CutPrefix(strings.TrimPrefix(arg, "--config="), "developer_instructions="); ok {
			return cmp.Or(read([]byte("developer_instructions="+value)), value) // what is not TOML is taken as it is
		}
	}
	home, files := launch.Home(l.Getenv, "CODEX_HOME", ".codex"), launch.Project(l.Dir, ".codex/config.toml")
	for _, flag := range []string{"--profile", "-p"} {
		if profile, _ := launch.TakeFlag(l.Args, flag); profile != "" {
			files = append(files, filepath.Join(home, profile+".config.toml"))
		}
	}
	for _, file := range append(files, filepath.Join(home, "config.toml")) {
		text, _ := os.ReadFile(file) // most are not there
		if own := read(text); own != "" {
			return own
		}
	}
	return ""
}
