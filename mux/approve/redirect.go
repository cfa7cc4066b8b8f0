package approve

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// sink is a file that gets a statement's output.
type sink struct {
	path    string
	appends bool
}

// redirect judges a statement's redirections. It returns the statement's
// input, and the files that get its output.
func (r *reader) redirect(s *syntax.Stmt, stdin string) (string, []sink) {
	var sinks []sink
	for _, rd := range s.Redirs {
		switch rd.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = r.document(rd)
		case syntax.WordHdoc:
			stdin = r.word(rd.Word) + "\n"
		case syntax.RdrIn:
			stdin = r.content(r.word(rd.Word), stdin)
		case syntax.DplIn:
			stdin = derived(stdin, r.word(rd.Word))
		default:
			c := &call{source: strings.TrimRight(r.source(s), "; \t"), parent: r.parent, redirection: true}
			for _, target := range r.fields([]*syntax.Word{rd.Word}) {
				if rd.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == "" {
					continue
				}
				r.write(c, target)
				if (rd.N == nil || rd.N.Value == "1") && !among(target, "/dev/stdout /dev/fd/1") {
					sinks = append(sinks, sink{target, rd.Op == syntax.AppOut || rd.Op == syntax.AppAll})
				}
			}
		}
	}
	return stdin, sinks
}

// document is the text of a here-document.
func (r *reader) document(rd *syntax.Redirect) string {
	if rd.Hdoc == nil {
		return ""
	}
	if text := rd.Hdoc.Lit(); strings.ContainsAny(r.source(rd.Word), `'"\`) {
		r.spend(len(text))
		return text
	}
	var w fieldWriter
	r.parts(&w, rd.Hdoc.Parts, inDocument)
	return strings.Join(w.done(), " ")
}

// store remembers what the request puts in a file, in case it runs it later.
func (r *reader) store(file, text string, appends bool) {
	for _, p := range r.locate(file) {
		if quietDevice(p) {
			continue
		}
		if appends {
			r.files[p] += text
		} else {
			r.files[p] = text
		}
		r.spend(len(r.files[p]))
	}
}

// content is what reading a file gives.
func (r *reader) content(file, stdin string) string {
	if among(file, "- /dev/stdin /dev/fd/0 /proc/self/fd/0") {
		return stdin
	}
	if strings.HasPrefix(file, "/dev/tcp/") {
		return fetched
	}
	for _, p := range r.locate(file) {
		if text, ok := r.files[p]; ok {
			r.spend(len(text))
			return text
		}
		for i := strings.LastIndex(p, "/"); i > 0 && r.spend(i); i = strings.LastIndex(p[:i], "/") {
			if r.files[p[:i]] == fetched { // a cloned or unpacked folder
				return fetched
			}
		}
	}
	return onDisk
}
