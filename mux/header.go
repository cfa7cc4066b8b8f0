package mux

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/rkflow/rkflow/mux/tmux"
)

// Caller finds the pane that this process runs in, on whatever server that is.
func (s Server) Caller() (home Server, place tmux.Place, ok bool) {
	if os.Getenv("TMUX") == "" {
		return s, place, false
	}
	home = Server{tmux.Ambient(), s.Home}
	place, err := home.Resolve(os.Getenv("TMUX_PANE"))
	return home, place, err == nil
}

// Header says who a message to this server is from, and where a reply goes.
func (s Server) Header() string {
	home, place, ok := s.Caller()
	name := cmp.Or(place.Label, os.Getenv("RKFLOW_AGENT"), "unknown")
	if !ok {
		return fmt.Sprintf("[rkflow from:%s -- sent from outside tmux]", OneWord(name))
	}
	server := ""
	if home.Tmux != s.Tmux {
		server = " -S " + home.Tmux.Socket
	}
	return fmt.Sprintf("[rkflow from:%s pane:%s at:%s:%d.%d -- reply with: rkflow mux send --header%s %[2]s TEXT]",
		OneWord(name), place.ID, OneWord(place.Session), place.WindowIndex, place.Index, server)
}

// OneWord keeps a name from ending a header or adding a field to it.
func OneWord(name string) string {
	return strings.NewReplacer("[", "(", "]", ")").Replace(strings.Join(strings.Fields(name), "_"))
}
