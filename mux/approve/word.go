package approve

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const maxBraces = 256 // words from one brace expansion

// quoting is where a part of a word stands.
type quoting int

const (
	bare    quoting = iota
	unsplit         // unquoted, where the shell makes one word: X=$y
	inQuotes
	inDocument
)

// fieldWriter collects the arguments that one word expands to.
type fieldWriter struct {
	fields  []string
	current strings.Builder
	started bool
}

func (w *fieldWriter) add(s string) {
	w.current.WriteString(s)
	w.started = true
}

func (w *fieldWriter) cut() {
	if w.started {
		w.fields = append(w.fields, w.current.String())
	}
	w.current.Reset()
	w.started = false
}

// expansion adds the value of an expansion, which is split unless quoted.
func (w *fieldWriter) expansion(s string, q quoting) {
	for q == bare {
		i := strings.IndexAny(s, " \t\n")
		if i < 0 {
			break
		}
		if i > 0 {
			w.add(s[:i])
		}
		w.cut()
		s = s[i+1:]
	}
	if s != "" || q != bare {
		w.add(s)
	}
}

func (w *fieldWriter) done() []string {
	w.cut()
	return w.fields
}

// fields expands words to arguments. Globs stay as they are.
func (r *reader) fields(words []*syntax.Word) []string {
	var w fieldWriter
	for _, word := range words {
		for _, braced := range r.braces(word) {
			r.parts(&w, braced.Parts, bare)
			w.cut()
		}
	}
	r.spend(16 * len(w.fields))
	return w.fields
}

func (r *reader) braces(word *syntax.Word) []*syntax.Word {
	unknown := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: hole + many}}}
	opens, size := 0, 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			opens += strings.Count(lit.Value, "{")
			size += len(lit.Value)
		}
	}
	if opens == 0 {
		return []*syntax.Word{word}
	}
	if opens > maxDepth {
		r.fuel = 0
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if !r.spend(size) || !syntax.SplitBraces(split) {
		return []*syntax.Word{word}
	}
	var all []*syntax.Word
	for w, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(all) == maxBraces || !r.spend(size*opens) {
			return append(all, unknown)
		}
		all = append(all, w)
	}
	return all
}

// word expands a word that the shell does not split.
func (r *reader) word(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var w fieldWriter
	r.parts(&w, word.Parts, unsplit)
	return strings.Join(w.done(), " ")
}

func (r *reader) parts(w *fieldWriter, parts []syntax.WordPart, q quoting) {
	if !r.descend() {
		w.add(hole)
		return
	}
	defer r.ascend()
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			r.spend(len(part.Value))
			text := part.Value
			if i == 0 && q <= unsplit {
				text = r.tilde(text)
			}
			if text != "" {
				w.add(unescape(text, q))
			}
		case *syntax.SglQuoted:
			r.spend(len(part.Value))
			if part.Dollar {
				w.add(cEscapes(part.Value))
			} else {
				w.add(part.Value)
			}
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				w.add("")
			}
			r.parts(w, part.Parts, inQuotes)
		case *syntax.ParamExp:
			for n, value := range r.parameter(part) {
				if n > 0 {
					w.cut()
				}
				if r.spend(len(value) + 1) {
					w.expansion(value, q)
				}
			}
		case *syntax.CmdSubst:
			w.expansion(strings.TrimRight(r.subshell(func() string { return r.stmts(part.Stmts, "") }), "\n"), q)
		case *syntax.ProcSubst:
			w.add(r.processFile(part))
		case *syntax.ExtGlob:
			if strings.ContainsAny(part.Pattern.Value, "$`") {
				r.note(unreadable, r.parent, "an expansion inside a glob: "+show(part.Pattern.Value))
			}
			w.add("*")
		default:
			r.substitutions(part)
			w.add(someName)
		}
	}
}

// processFile reads <(...) or >(...), and returns the path that stands for it.
func (r *reader) processFile(p *syntax.ProcSubst) string {
	stdin := ""
	if p.Op == syntax.CmdOut {
		stdin = hole
	}
	out := r.subshell(func() string { return r.stmts(p.Stmts, stdin) })
	file := "/dev/fd/" + strconv.Itoa(63+len(r.files))
	r.files[file] = out
	return file
}

// substitutions reads the commands inside a test or an arithmetic expression.
func (r *reader) substitutions(n syntax.Node) {
	syntax.Walk(n, func(n syntax.Node) bool {
		if w, ok := n.(*syntax.Word); ok {
			r.word(w)
			return false
		}
		return r.spend(1)
	})
}

// tilde expands ~ at the start of a word, and after the = of of=~/x.
func (r *reader) tilde(text string) string {
	if name, value, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		return name + "=" + r.tilde("~"+strings.ReplaceAll(value, "=~", "="+hole))
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text, "/")
	if user == "~" {
		return r.sh.vars["HOME"] + text[1:]
	}
	return hole + text[len(user):]
}

func unescape(text string, q quoting) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			next := text[i+1]
			if q <= unsplit || strings.IndexByte("$`\\", next) >= 0 || next == '"' && q == inQuotes {
				i++
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// cEscapes decodes \n, \x72 and their kin.
func cEscapes(text string) string {
	out, _, err := expand.Format(&expand.Config{}, text, nil)
	if err != nil || marked(out) && !marked(text) {
		return hole
	}
	out, _, _ = strings.Cut(out, "\x00")
	return out
}
