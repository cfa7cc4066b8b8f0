package mux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/tmux"
)

// Labelled is a pane and its label, which may be empty.
type Labelled struct {
	Pane  string `json:"pane"`
	Label string `json:"label"`
}

// CheckLabel refuses a label that would be read as another kind of target, as a flag, or as two words.
func CheckLabel(label string) error {
	odd := func(r rune) bool {
		return r == ':' || r == utf8.RuneError || unicode.IsSpace(r) || unicode.IsControl(r)
	}
	if label == "" || len(label) > 100 || strings.ContainsAny(label[:1], "%@=-") || strings.ContainsFunc(label, odd) {
		return usagef("invalid label %q: use one word of at most 100 bytes that has no colon, and starts with none of %% @ = -", label)
	}
	return nil
}

// Label gives a pane a label, and takes it from any other pane of the server.
func (s Server) Label(ctx context.Context, pane tmux.Ref, label string) (Labelled, error) {
	if err := CheckLabel(label); err != nil {
		return Labelled{}, err
	}
	unlock, err := s.queue(ctx, "label")
	if err != nil {
		return Labelled{}, err
	}
	defer unlock()
	panes, err := s.Tmux.Panes()
	if err != nil {
		return Labelled{}, err
	}
	var list []tmux.Command
	for _, p := range panes {
		if p.Label == label {
			list = append(list, tmux.SetPane(p.ID, tmux.LabelOption, ""))
		}
	}
	set, err := s.Tmux.Guarded(pane.Guard(), append(list, tmux.SetPane(pane.ID, tmux.LabelOption, label))...)
	if err == nil && !set {
		err = fmt.Errorf("pane %s is %w", pane.ID, ErrGone)
	}
	return Labelled{pane.ID, label}, err
}

// OwnPane gives the pane of this server that the calling process runs in.
func (s Server) OwnPane() (Labelled, error) {
	home, place, ok := s.Caller()
	if !ok {
		return Labelled{}, errors.New("this is not a tmux pane: TMUX and TMUX_PANE name none")
	}
	if home.Tmux != s.Tmux {
		return Labelled{}, fmt.Errorf("this pane is on the server %s, not on %s", home.Tmux.Socket, s.Tmux.Socket)
	}
	return Labelled{place.ID, place.Label}, nil
}

// Listed is a row of List.
type Listed struct {
	Pane    string `json:"pane"`
	At      string `json:"at"` // session:window.pane
	PID     int    `json:"pid"`
	Command string `json:"command"`
	Cols    int    `json:"cols"`
	Rows    int    `json:"rows"`
	Label   string `json:"label"`
}

// List lists each pane once.
func (s Server) List() ([]Listed, error) {
	places, err := s.Tmux.Places()
	rows := []Listed{}
	for _, p := range places {
		if !slices.ContainsFunc(rows, func(r Listed) bool { return r.Pane == p.ID }) {
			rows = append(rows, Listed{p.ID, fmt.Sprintf("%s:%d.%d", p.Session, p.WindowIndex, p.Index), p.PID, p.Command, p.Width, p.Height, p.Label})
		}
	}
	return rows, err
}
