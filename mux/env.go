package mux

import (
	"cmp"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"runtime"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal"
)

// CleanEnv gives the environment for a new server: the caller's, less what ties
// it to the pane, run or agent that it is in, and with a UTF-8 locale.
func CleanEnv(env []string) []string {
	tied := []string{"TMUX", "TMUX_PANE", "RKFLOW_RUN", "RKFLOW_AGENT", "RKFLOW_TOKEN", "RKFLOW_TMUX_GUARD", "RK_TMUX_GUARD"}
	for _, agent := range internal.Footprints() {
		tied = append(tied, agent.NestingVariables...)
	}
	values := map[string]string{}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
		return slices.Contains(tied, name)
	})
	if values["PATH"] == "" {
		env = append(env, "PATH=/usr/local/bin:/usr/bin:/bin")
	}
	locale := strings.ToLower(cmp.Or(values["LC_ALL"], values["LC_CTYPE"], values["LANG"]))
	if !strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8") {
		name, utf8 := "LC_CTYPE", "C.UTF-8"
		if values["LC_ALL"] != "" {
			name = "LC_ALL"
		}
		if runtime.GOOS == "darwin" {
			utf8 = "en_US.UTF-8"
		}
		env = append(env, name+"="+utf8)
	}
	return env
}

// scratchEnv is CleanEnv for a server that belongs to no project: it undoes
// what direnv did to the environment, and drops HexoKit's settings.
func scratchEnv(env []string) []string {
	var diff direnvDiff
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "DIRENV_DIFF="); ok {
			diff = readDirenvDiff(value)
		}
	}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, had := diff.Before[name]
		_, has := diff.After[name]
		return had || has
	})
	for name, value := range diff.Before {
		env = append(env, name+"="+value)
	}
	return CleanEnv(slices.DeleteFunc(env, func(entry string) bool {
		return strings.HasPrefix(entry, "DIRENV_") || strings.HasPrefix(entry, "RK_")
	}))
}

// direnvDiff holds the variables that direnv changed.
type direnvDiff struct {
	Before map[string]string `json:"p"`
	After  map[string]string `json:"n"`
}

// readDirenvDiff gives no changes for a value that cannot be read.
func readDirenvDiff(value string) (diff direnvDiff) {
	data, err := zlib.NewReader(base64.NewDecoder(base64.URLEncoding, strings.NewReader(value)))
	if err != nil || json.NewDecoder(data).Decode(&diff) != nil {
		return direnvDiff{}
	}
	return diff
}
