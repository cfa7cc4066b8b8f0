package programs

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/screen"
)

// Profile is what a supervisor wants to know of a conversation, beyond its Memory.
type Profile struct {
	Name string
	Goal *Goal // nil if unknown
}

// ProfileOf reads the profile of a conversation that Recall has found.
func ProfileOf(p Program, c Conversation, m Memory) (Profile, error) {
	profiler, ok := As[Profiler](p)
	if !ok || m.Session == "" {
		return Profile{}, nil
	}
	return profiler.Profile(c, m)
}

// Goal is a condition that an agent works towards, over as many turns as it takes.
type Goal struct {
	Text  string // "" if none is active
	Since time.Time
}

// ClearGoal is the goal that ends the active one.
const ClearGoal = "clear"

// ClearsGoal reports whether a goal is one of the words that end the active one.
func ClearsGoal(text string) bool {
	return slices.Contains([]string{ClearGoal, "stop", "off", "reset", "none", "cancel"}, strings.ToLower(strings.TrimSpace(text)))
}

// GoalCommand gives the command that sets a goal. It is one short line, since
// a program may take a longer paste for a prompt.
func GoalCommand(p Program, text string) (string, error) {
	longest := p.Traits().LongestGoal
	words := strings.Join(strings.Fields(screen.Sanitize(text)), " ")
	switch length := len(utf16.Encode([]rune(words))); {
	case p.Traits().Goal == "":
		return "", fmt.Errorf("rkflow knows no goal command of its program (%s)", p.Name())
	case length == 0:
		return "", fmt.Errorf("the goal is blank; to end the active one, say %s", ClearGoal)
	case longest > 0 && length > longest:
		return "", fmt.Errorf("the goal has %d characters, and a pasted one can have %d; put the details in a file, and name that", length, longest)
	}
	return defuse.Closed(p.Traits().Goal + " " + defuse.WithoutStrays(words)), nil
}
