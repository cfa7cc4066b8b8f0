package host

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"sync"
)

// dialect is what an agent says in a way of its own. It goes by the name that the agent gives, and so needs no profile.
type dialect struct {
	// CommandInTitle is set if a command has no rawInput, and its title is the whole command line. Other agents
	// put the model's description there. It matches the call's content, and its group is the directory.
	CommandInTitle *regexp.Regexp `json:"command_in_title"`

	Notice      *regexp.Regexp `json:"notice"`        // matches a chunk of a message that is the program's, and not the model's
	Error       *regexp.Regexp `json:"error"`         // matches a last chunk that is an error, although the turn ends well
	UsageAddsUp bool           `json:"usage_adds_up"` // a turn's usage includes that of the turns before it
}

//go:embed dialects.json
var dialectsJSON []byte

var dialects = sync.OnceValue(func() (all map[string]dialect) {
	if err := json.Unmarshal(dialectsJSON, &all); err != nil {
		panic("dialects.json: " + err.Error())
	}
	return all
})

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}
