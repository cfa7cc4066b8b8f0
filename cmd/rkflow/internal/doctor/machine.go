package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

func locale() Finding {
	name := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C")
	if strings.Contains(strings.ReplaceAll(strings.ToLower(name), "-", ""), "utf8") {
		return Finding{"locale", OK, name, ""}
	}
	return Finding{"locale", Note, name + " is not UTF-8; rkflow's own servers get one that is", "for your own, set LANG (or LC_ALL) to one from `locale -a`"}
}

// writable tries a write in a folder, or in the nearest one above it that exists.
func writable(dir string) error {
	file, err := os.CreateTemp(dir, ".rkflow-doctor")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return writable(filepath.Dir(dir))
	} else if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	_, err = file.WriteString("\n")
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func stateFolder(home state.Home) Finding {
	dir := home.Path()
	if err := writable(dir); err != nil {
		return Finding{"state", Fail, err.Error(), "let your user write there, or set RKFLOW_HOME to another folder"}
	}
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 {
		return Finding{"state", Note, "other users can look into " + dir, "chmod 700 " + dir}
	}
	return Finding{"state", OK, dir, ""}
}

func socketPath() Finding {
	const fix = "set TMUX_TMPDIR to a short folder of yours, or unset it"
	dir := tmux.SocketDir()
	fits := func(idLength int) bool {
		return tmux.Named("rkflow-"+strings.Repeat("x", idLength)).CheckSocket() == nil
	}
	if !fits(len("review-k3x9qa")) {
		return Finding{"sockets", Fail, dir + " is too long a path for a run's socket", fix}
	} else if err := writable(dir); err != nil {
		return Finding{"sockets", Fail, err.Error(), fix}
	} else if !fits(40) {
		return Finding{"sockets", Note, dir + " is so long that only short run ids fit", fix}
	}
	return Finding{"sockets", OK, dir, ""}
}

// leftovers finds damaged runs, and the servers in the ledger that no run will clear away.
func leftovers(home state.Home) (found []Finding) {
	records, err := state.Ledger.List(home.Shared(), "")
	rows, unlisted := runner.Rows(home)
	if err = cmp.Or(err, unlisted); err != nil {
		return []Finding{{"ledger", Fail, err.Error(), "move that file away, or set RKFLOW_HOME to another folder"}}
	}
	add := func(detail, fix string) { found = append(found, Finding{"ledger", Note, detail, fix}) }
	statuses := map[string]state.Status{}
	for _, row := range rows {
		if statuses[row.Run] = row.Status; row.Status == "damaged" {
			add("the run "+row.Run+" is damaged: "+row.Error, "`rkflow rm "+row.Run+"`")
		}
	}
	for _, r := range records {
		err := mux.At(home, r.Socket).Verify(r.Nonce)
		switch status, exists := statuses[r.Run]; {
		case status == state.Failed || status == state.Interrupted:
			add(fmt.Sprintf("the %s run %s keeps its server", status, r.Run), fmt.Sprintf("`rkflow resume %s`, or `rkflow cancel %[1]s`", r.Run))
		case exists && !status.Final():
		case errors.Is(err, tmux.ErrNoServer) || errors.Is(err, mux.ErrStranger):
			add("the server "+r.Name+" is dead", "`rkflow mux reap --yes`")
		case r.Ephemeral:
			add("the ephemeral server "+r.Name+" still runs", "`rkflow mux reap --ephemeral --yes`")
		case r.Run != "":
			add("the server "+r.Name+" has outlived its run", "`rkflow mux reap --prefix "+r.Name+"`, then with --yes")
		}
	}
	if found == nil {
		found = []Finding{{"ledger", OK, "no leftovers", ""}}
	}
	if runs, bytes, _ := runner.Freed(home, 30*24*time.Hour); runs > 0 {
		found = append(found, Finding{"old runs", Note, fmt.Sprintf("%d ended over 30 days ago, and take %.1f MB beside their checkpoints", runs, float64(bytes)/1e6),
			"`rkflow rm --older-than 30d`, then with --yes"})
	}
	return found
}
