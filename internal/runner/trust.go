package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/state"
)

// trusted is in the shared file. It says when the user trusted a fingerprint.
const trusted state.Table[time.Time] = "trusted"

// fingerprint stands for the text of a stored flow and of all that it uses, wherever
// those files lie. Built-in ones count by name, so a new rkflow asks nothing again.
func (s Sources) fingerprint(l Listed) (sum string, files []string, err error) {
	_, used, err := s.load(l.Path)
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", l.Name)
	for _, path := range used {
		if strings.HasPrefix(path, builtinPrefix) {
			fmt.Fprintf(hash, " %s", path)
			continue
		}
		fmt.Fprintf(hash, " %x", sha256.Sum256(s.Files[path]))
		files = append(files, path)
	}
	return hex.EncodeToString(hash.Sum(nil)), files, err
}

// named gives the flows that were found by name, in a fixed order.
func (s Sources) named() (list []Listed) {
	for _, name := range slices.Sorted(maps.Keys(s.Names)) {
		list = append(list, s.Names[name])
	}
	return list
}

// Untrusted lists the files of the repository's flows that were found by name, and of its
// profiles that they may use, that the user has not trusted as they now are.
func (s Sources) Untrusted(home state.Home) (files []string, err error) {
	for _, l := range s.named() {
		if l.Source != InRepository {
			continue
		}
		sum, used, err := s.fingerprint(l)
		if err != nil {
			return nil, err
		}
		if _, found, err := trusted.Read(home.Shared(), sum); err != nil {
			return nil, err
		} else if !found {
			files = append(files, used...)
		}
	}
	known, err := s.Profiles.Trusted(home)
	for _, f := range s.wantedProfiles() {
		if !slices.Contains(known.Repository, f) {
			files = append(files, f.Path)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

// Trust remembers that the user trusts the repository's flows and profiles among the sources.
func (s Sources) Trust(home state.Home) error {
	for _, f := range s.wantedProfiles() {
		if err := trusted.Write(home.Shared(), profileFingerprint(f), time.Now()); err != nil {
			return err
		}
	}
	for _, l := range s.named() {
		if l.Source != InRepository {
			continue
		}
		sum, _, err := s.fingerprint(l)
		if err == nil {
			err = trusted.Write(home.Shared(), sum, time.Now())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Shadows has a line for each flow that a name among the sources could also have meant.
func (s Sources) Shadows() (lines []string) {
	for _, l := range s.named() {
		for _, hidden := range l.Hides {
			if strings.HasPrefix(hidden, builtinPrefix) {
				lines = append(lines, fmt.Sprintf("%s is %s here, not the built-in flow; that one is builtin:%[1]s", l.Name, l.Path))
			} else {
				lines = append(lines, fmt.Sprintf("%s is %s here, not %s", l.Name, l.Path, hidden))
			}
		}
	}
	return lines
}
