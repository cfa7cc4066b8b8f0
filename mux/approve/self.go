package approve

import (
	"slices"
	"strings"
)

const answersItself = "could answer the agent's own approval"

// rkflow reads the subcommands with which an agent could act as its own overseer.
func (r *reader) rkflow(c *call, args []string) {
	o := parse(args, "-L -S --to")
	verb, next := at(o.operands, 0), at(o.operands, 1)
	presses := slices.ContainsFunc(args, func(a string) bool {
		name, _, _ := strings.Cut(a, "=")
		return isFlag(a) && among(strings.TrimLeft(name, "-"), "answer force key")
	})
	switch {
	case among(verb, "answer hook"), verb == "mux" && (among(next, "keys type message") || next == "send" && presses):
		r.danger(c, answersItself)
	case verb == "tell":
		r.danger(c, "speaks to a run's agents as the person in charge")
	case among(verb, "cancel rm rewind"), verb == "mux" && (next == "kill" || next == "reap" && o.has("--yes --force")):
		r.danger(c, "ends a run or its agents")
	case verb == "run", verb == "resume" && o.has("--flow --trust"), verb == "doctor" && o.has("--try"):
		r.startsFlow(c)
	case verb == "mux" && next == "run":
		r.innerScript(c, at(o.operands, 3), "")
	case marked(verb), verb == "mux" && marked(next):
		r.unclear(c, "rkflow's subcommand is only known when it runs")
	}
}

// startsFlow holds the start of a run: its inputs can be commands, and its agents have another policy.
func (r *reader) startsFlow(c *call) {
	r.danger(c, "starts a flow, whose commands this policy would not see")
	if r.scope.Readonly {
		r.note(readonly, c, "starts a flow")
	}
}

// tmux reads a sequence of tmux commands, which may be abbreviated.
func (r *reader) tmux(c *call, args []string) {
	o := parseLeading(args, "-L -S -f -c -T")
	if o.has("-c") {
		r.innerScript(c, o.value("-c"), "")
	}
	if o.has("-C") {
		r.unclear(c, "tmux reads its commands from its input")
	}
	var command []string
	for _, word := range o.operands {
		last, ends := strings.CutSuffix(word, ";")
		if last != "" {
			command = append(command, last)
		}
		if ends {
			r.tmuxCommand(c, command)
			command = nil
		}
	}
	r.tmuxCommand(c, command)
}

func (r *reader) tmuxCommand(c *call, words []string) {
	if len(words) == 0 {
		return
	}
	is := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(full string) bool { return strings.HasPrefix(full, words[0]) })
	}
	o := parseLeading(words[1:], "-t -s -n -c -e -F -x -y -l -T")
	switch {
	case marked(words[0]), is("source-file"):
		r.unclear(c, "tmux's commands are only known when it runs")
	case is("send-keys send-prefix paste-buffer pasteb"), is("pipe-pane pipep") && o.has("-I"):
		r.danger(c, answersItself)
	case is("kill-server kill-session kill-window kill-pane killw killp respawn-pane respawn-window respawnp respawnw"):
		r.danger(c, "could end a run's agents")
	case is("set-option setw set-window-option") && strings.HasPrefix(at(o.operands, 0), "@rk"):
		r.danger(c, "forges an agent's state")
	case is("new-session new-window neww split-window splitw display-popup popup pipe-pane pipep run-shell") && !o.has("-C"):
		if len(o.operands) == 1 {
			r.innerScript(c, o.operands[0], "")
		} else {
			r.inner(c, o.operands, "")
		}
	case is("if-shell run-shell set-hook bind-key confirm-before"): // their arguments are tmux commands
		if is("if-shell") && !slices.Contains(words, "-F") {
			r.innerScript(c, at(o.operands, 0), "")
		}
		for _, nested := range words[1:] {
			if !isFlag(nested) && !strings.HasPrefix(nested, "#") && r.descend() {
				r.spend(len(nested))
				r.tmux(c, strings.Fields(nested))
				r.ascend()
			}
		}
	}
}
