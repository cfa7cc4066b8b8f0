package approve

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rkflow/rkflow/internal/host/sh"
)

// wrapping describes a program that runs the rest of its arguments.
type wrapping struct {
	valued      string // its options that take a value
	chdir       string // those that change the directory
	idle        string // those with which it runs nothing
	skip        int    // its operands before the command
	transparent bool   // it changes nothing about what the command may do
}

func wrappingOf(name string) (wrapping, bool) {
	switch name {
	case "command":
		return wrapping{idle: "-v -V", transparent: true}, true
	case "nohup", "builtin", "setsid", "chronic", "unbuffer", "noglob", "nocorrect", "busybox", "toybox":
		return wrapping{transparent: true}, true
	case "exec":
		return wrapping{valued: "-a", transparent: true}, true
	case "env", "genv":
		return wrapping{valued: "-u -C -S -P -a --unset --chdir --split-string --argv0", chdir: "-C --chdir", transparent: true}, true
	case "time", "gtime":
		return wrapping{valued: "-f -o --format --output", transparent: true}, true
	case "timeout", "gtimeout":
		return wrapping{valued: "-s -k --signal --kill-after", skip: 1, transparent: true}, true
	case "nice", "ionice":
		return wrapping{valued: "-n -c --adjustment --class --classdata", transparent: true}, true
	case "stdbuf":
		return wrapping{valued: "-i -o -e --input --output --error", transparent: true}, true
	case "caffeinate":
		return wrapping{valued: "-t -w", transparent: true}, true
	case "taskset", "chrt":
		return wrapping{skip: 1, idle: "-p", transparent: true}, true
	case "sudo", "doas", "pkexec", "run0":
		return wrapping{
			valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot --role --type",
			chdir:  "-D --chdir", idle: "-l --list",
		}, true
	case "flock":
		return wrapping{valued: "-w -E --timeout --wait --conflict-exit-code", skip: 1}, true
	case "chroot", "gosu", "su-exec", "faketime":
		return wrapping{skip: 1}, true
	case "strace", "ltrace":
		return wrapping{valued: "-e -o -p -s -u -E -P -a"}, true
	case "unshare", "nsenter", "setpriv", "prlimit", "fakeroot", "valgrind", "systemd-run", "firejail", "arch", "xcrun",
		"proxychains", "proxychains4", "torsocks", "eatmydata", "cross-env", "shx", "wsl", "entr", "coreutils":
		return wrapping{valued: "--target --unit --distribution"}, true
	case "screen":
		return wrapping{valued: "-S -p -c -t"}, true
	case "watchexec":
		return wrapping{valued: "-e -w -i -f --exts --watch --ignore --filter"}, true
	case "xvfb-run":
		return wrapping{valued: "-s -n -e -f --server-args"}, true
	case "sshpass":
		return wrapping{valued: "-p -f -d"}, true
	case "watch":
		return wrapping{valued: "-n --interval"}, true
	case "npx", "pnpx", "bunx", "uvx":
		return wrapping{valued: "-p -c --package --call --from --with --python"}, true
	}
	return wrapping{}, false
}

func (r *reader) wrapper(c *call, name string) (string, bool) {
	w, ok := wrappingOf(name)
	if !ok {
		return "", false
	}
	o := parseLeading(c.args(), w.valued)
	if o.has(w.idle) {
		return "/usr/bin/" + at(o.operands, 0), true
	}
	c.transparent = w.transparent && systemProgram(c.argv[0])
	argv := from(o.operands, w.skip)
	if among(name, "command builtin") { // these run in the shell itself
		return r.inner(c, argv, c.stdin), true
	}
	return r.subshell(func() string {
		r.chdir(o.value(w.chdir))
		return r.wrapped(c, name, o, r.environment(c, argv))
	}), true
}

// environment takes NAME=VALUE words off the front of a wrapped command.
func (r *reader) environment(c *call, argv []string) []string {
	for ; len(argv) > 0; argv = argv[1:] {
		name, value, ok := strings.Cut(argv[0], "=")
		if ok && syntax.ValidName(name) {
			r.setVar(c, name, value)
		} else if !among(argv[0], "- --") {
			break
		}
	}
	return argv
}

func (r *reader) wrapped(c *call, name string, o options, argv []string) string {
	switch name {
	case "env", "genv":
		if o.has("-S --split-string") {
			return r.script(c, "env "+o.value("-S --split-string")+" "+sh.Quote(argv...), c.stdin)
		}
	case "time", "gtime", "strace", "ltrace":
		r.write(c, o.values("-o --output")...)
	case "watch", "watchexec":
		if !o.has("-x --exec") {
			return r.script(c, strings.Join(argv, " "), "")
		}
	case "flock":
		if among(at(argv, 0), "-c --command") {
			return r.script(c, at(argv, 1), c.stdin)
		}
	case "sudo", "doas":
		if len(argv) == 0 {
			r.feed(c, c.stdin)
		} else if o.has("-s -i --shell --login") && len(argv) == 1 {
			return r.script(c, argv[0], c.stdin)
		}
	case "npx", "pnpx", "bunx", "uvx":
		if o.has("-c --call") {
			return r.script(c, o.value("-c --call"), c.stdin)
		}
		return r.packaged(c, argv)
	}
	return r.inner(c, argv, c.stdin)
}
