package programs

import (
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// Requested gives what a permission dialog asks for: the one of the pending
// calls that it shows, or else what can be read from the dialog alone.
func Requested(d screen.Dialog, pending []approve.Request) approve.Request {
	shown := bare(d.Detail)
	var fits []approve.Request
	for _, r := range pending {
		fit := false
		switch d.Subject {
		case screen.Command:
			whole := bare(r.Command)
			fit = r.Kind == approve.Command && shown != "" && (whole == shown || d.Partial && strings.Contains(whole, shown))
		case screen.Files:
			fit = r.Kind == approve.Edit
		default:
			fit = r.Kind == approve.Tool
		}
		if fit {
			fits = append(fits, r)
		}
	}
	if r := Merge(fits); r.Kind != approve.Unreadable {
		return r
	}
	switch {
	case d.Partial || shown == "":
	case d.Subject == screen.Command:
		return approve.Request{Kind: approve.Command, Command: d.Detail}
	case d.Subject == screen.Files:
		return approve.Request{Kind: approve.Edit, Paths: strings.Split(d.Detail, "\n")}
	}
	return approve.Request{Kind: approve.Unreadable, Command: d.Detail}
}

// Merge gives one request that is as strict as each of several, if there is one.
func Merge(requests []approve.Request) approve.Request {
	if len(requests) == 0 {
		return approve.Request{Kind: approve.Unreadable}
	}
	sum := requests[0]
	for _, r := range requests[1:] {
		switch {
		case r.Kind != sum.Kind || r.Dir != sum.Dir || r.Kind == approve.Tool && r.Tool != sum.Tool:
			sum.Kind = approve.Unreadable
		case r.Kind == approve.Edit:
			sum.Paths = slices.Concat(sum.Paths, r.Paths)
		}
		if r.Command != sum.Command {
			sum.Command = strings.TrimSpace(sum.Command + "\n" + r.Command)
		}
	}
	return sum
}
