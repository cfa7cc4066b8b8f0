package scripted

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func (c *claude) banner() string {
	return " ▐▛███▛█   Claude Code (scripted)\n▝▜██████▀  No model is behind it\n ▝▝   ▝▝   " + c.dir + "\n"
}

func (*claude) printed(kind Kind, text string) string {
	text = strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
	switch kind {
	case Prompted:
		return "❯ " + text
	case Failed:
		return "∷ " + text
	case Interrupted:
		return "∷ Interrupted · What should Claude do instead?\n"
	}
	return "● " + text
}

func (c *claude) dialog(r Request) *dialog {
	d := &dialog{request: r, staging: true}
	switch {
	case r.Command != "":
		d.options = []option{
			{"Yes", allow},
			{"Yes, and always allow access to " + c.dir + " from this project", "always"},
			{"Yes, and switch to auto mode · auto mode handles these prompts for you", "auto"},
			{"No", deny},
		}
	case r.Edit != "":
		d.options = []option{
			{"Yes", allow},
			{"Yes, and switch to accept edits (auto-approve file edits and common file commands) for this session (shift+tab)", "always"},
			{"No", deny},
		}
	default:
		d = question(r)
	}
	d.deafFor = 150 * time.Millisecond
	return d
}

func (c *claude) layout(v view) frame {
	var f frame
	switch d := v.dialog; {
	case d == nil && v.booting:
	case d == nil:
		if v.busy {
			f.add("✻ Working…", "")
		}
		f.addComposer(v)
	case d.isWall():
		f.add(rule(v), " Trust this folder?", "", " "+c.dir, "", " Files here can run code without asking.", "")
		f.addOptions(d, " ", true)
		f.add("", " enter to confirm · esc to cancel")
	case d.menu:
		f.add(rule(v), " What do you want to do?", "")
		f.addOptions(d, " ", true)
		f.add("", " enter to confirm · esc to cancel")
	case d.request.Question != "":
		f.add(rule(v), "  Ask · Question", "")
		f.addText(v, "  ", d.request.Question)
		shown := *d
		if len(v.box) > 0 { // typed text takes the place of the last label
			shown.options = append(slices.Clone(d.options[:len(d.options)-1]), option{label: v.box.text()})
		}
		f.addOptions(&shown, "  ", true)
		f.add("", "  ↑/↓ to navigate · enter to select · esc to cancel")
	default:
		f.addPermission(v, d)
	}
	return f
}

func rule(v view) string { return strings.Repeat("─", v.cols) }

func (f *frame) addText(v view, indent, text string) {
	for _, row := range wrap(text, v.cols-len(indent)) {
		f.add(indent + row)
	}
}

func (f *frame) addComposer(v view) {
	footer := "  ⏸ manual mode on"
	switch {
	case len(v.box) > 0:
	case v.busy:
		footer += " · esc to interrupt"
	case v.footer != "":
		footer += " · " + v.footer + " · " + time.Now().Format("15:04:05.0")
	default:
		footer += " · ? for shortcuts"
	}
	f.add(rule(v))
	f.addBox(v, "❯\u00a0")
	f.add(rule(v), footer)
}

func (f *frame) addPermission(v view, d *dialog) {
	dashes := strings.Repeat("╌", v.cols)
	if r := d.request; r.Command != "" {
		f.add(rule(v), " Bash command", " Run a command", dashes)
		f.addText(v, " ", r.Command)
		f.add(dashes, "", " Do you want to proceed?")
	} else {
		f.add(rule(v), " Create file", " "+r.Edit, dashes, "  1 hello", dashes, " Do you want to create "+filepath.Base(r.Edit)+"?")
	}
	focused := len(v.box) == 0 || !d.staging
	f.addOptions(d, " ", focused)
	if focused {
		f.add("", " tab to amend · esc to cancel")
		return
	}
	f.add("", "  Send or clear your message to answer · ctrl+s to stash")
	f.addComposer(v)
}
