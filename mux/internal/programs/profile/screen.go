package profile

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/screen"
)

var patterns sync.Map // by their text

// last gives the places of a pattern's lowest match, and of its groups. In a pattern, ^ and $ match at each row.
func last(pattern, text string) (*regexp.Regexp, []int) {
	if pattern == "" {
		return nil, nil
	}
	known, ok := patterns.Load(pattern)
	if !ok {
		re, err := regexp.Compile("(?m)" + pattern)
		if err != nil {
			return nil, nil
		}
		known, _ = patterns.LoadOrStore(pattern, re)
	}
	re := known.(*regexp.Regexp)
	if all := re.FindAllStringSubmatchIndex(text, -1); all != nil {
		return re, all[len(all)-1]
	}
	return re, nil
}

func matches(pattern, text string) bool {
	_, at := last(pattern, text)
	return at != nil
}

// group gives the text of a group, less what takes no room. It is empty for a group that there is not.
func group(text string, at []int, n int) string {
	if n < 0 || 2*n >= len(at) || at[2*n] < 0 {
		return ""
	}
	return strings.TrimSpace(defuse.Without(text[at[2*n]:at[2*n+1]], defuse.Invisible))
}

// busyRows is how many rows above the input box busy is looked for in.
const busyRows = 2

func (p *Program) Read(s screen.Screen) programs.Reading {
	rows := scrape.Content(s.Lines)
	text := strings.Join(rows, "\n")
	_, at := last(p.Input, text)
	if at == nil {
		r := p.Base.Read(s)
		if d := p.dialog(rows); d != nil && !r.Box {
			return scrape.Waiting(d)
		} else if r.Box && !p.Base.Traits().Unreadable && matches(p.Busy, strings.Join(rows[max(0, len(rows)-8):], "\n")) {
			r.State, r.Ending = programs.Active, nil
		}
		return r
	}
	draft := group(text, at, 1)
	if matches(p.Placeholder, draft) {
		draft = ""
	}
	r, above := scrape.InputBox(draft, false), strings.TrimRight(text[:at[0]], " \n")
	if p.Base.Name() == p.Family { // only the box is to be mended
		if own := p.Base.Read(s); own.Dialog != nil {
			return own
		} else if own.State == programs.Active {
			r.State = own.State
		} else {
			r.Ending = own.Ending
		}
	}
	top := strings.Count(above, "\n") + 1
	ends := func(pattern string) []int {
		if _, at := last(pattern, above); at != nil && at[1] == len(above) {
			return at
		}
		return nil
	}
	if matches(p.Busy, strings.Join(rows[max(0, top-busyRows):], "\n")) && !matches(p.Busy, draft) {
		r.State, r.Ending = programs.Active, nil
	} else if ends(p.Interrupted) != nil {
		r.Ending = &programs.Event{Kind: programs.Interrupted}
	} else if at := ends(p.Error); at != nil {
		r.Ending = new(failure.Read(scrape.Prose([]string{group(above, at, 1)}), time.Now()))
	}
	return r
}

func dialogKeys() map[string]screen.Input {
	return map[string]screen.Input{"": screen.Arrows, "arrows": screen.Arrows, "digit": screen.Digit, "digit-enter": screen.DigitEnter, "none": screen.Blocked}
}

// belowDialog is the most rows that may follow a live dialog's options or its pattern. One that is higher up has been answered.
const belowDialog = 10

func (p *Program) dialog(framed []string) *screen.Dialog {
	var rows []string
	for _, row := range framed {
		rows = append(rows, scrape.Unframe(row))
	}
	text := strings.Join(rows, "\n")
	for _, pattern := range p.Dialogs {
		re, at := last(pattern.Match, text)
		if at == nil {
			continue
		}
		kind, own := screen.DialogKind(pattern.Kind), rows[strings.Count(text[:at[0]], "\n"):]
		if pattern.Keys == "none" {
			if strings.Count(text[at[1]:], "\n") <= belowDialog {
				return scrape.Blocked(kind, scrape.Prose([]string{group(text, at, 0)}))
			}
			continue
		}
		m, ok := scrape.Numbered(own)
		if !ok {
			m, ok = scrape.Pointed(own)
		}
		if !ok || len(own)-m.End > belowDialog {
			continue
		}
		d := m.Dialog(kind, own)
		d.Input = dialogKeys()[pattern.Keys]
		if n := re.SubexpIndex("command"); n >= 0 {
			d.Subject, d.Detail = screen.Command, group(text, at, n)
		} else if n := re.SubexpIndex("files"); n >= 0 {
			d.Subject, d.Detail = screen.Files, group(text, at, n)
		}
		return d
	}
	return nil
}
