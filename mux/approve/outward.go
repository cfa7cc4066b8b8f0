package approve

import (
	"slices"
	"strings"
)

const (
	changesRemote = "changes a remote repository"
	changesForge  = "may change something on a forge"
	publishes     = "publishes"
	changesServer = "may change a deployment or a cloud's resources"
	sendsData     = "sends data to another host"
	sendsMail     = "sends mail"
	runsElsewhere = "may change another host"
)

// reaches notes that c acts beyond the checkout. An allow pattern speaks for it only if it has the word.
func (r *reader) reaches(c *call, word, why string) {
	r.findings = append(r.findings, finding{kind: outward, at: c, why: why + ": " + c.String(), word: word})
}

// outward reads the programs, other than git, that act on the world beyond the checkout.
func (r *reader) outward(c *call, name string) {
	if slices.Contains(c.argv, "--help") {
		return
	}
	if r.sh.site == otherHost && !onlyLooks(c, name) {
		r.reaches(c, "ssh", runsElsewhere)
	}
	r.forge(c, name)
	r.publisher(c, name)
	r.deployer(c, name)
	r.sender(c, name)
}

// onlyLooks reports whether a command on another host is known to change nothing there by itself.
// What it redirects, and what it runs in turn, is judged apart.
func onlyLooks(c *call, name string) bool {
	if _, wraps := wrappingOf(name); wraps {
		return true
	}
	if among(name, "git docker podman systemctl kubectl") {
		return among(at(parseLeading(c.args(), "-C -n").operands, 0),
			"status log diff show rev-parse ps logs images inspect info version is-active list-units cat get describe")
	}
	return among(name, "sh bash cd pwd ls cat head tail grep egrep rg find stat file wc sort uniq cut tr sed awk jq diff du df free "+
		"ps top pgrep uptime uname hostname whoami id date echo printf printenv which test [ true false exit sleep journalctl "+
		"ss netstat lsof nproc nvidia-smi readlink realpath md5sum sha256sum xargs")
}

// outwardTool reads a tool of a forge's or a messenger's MCP server by the words of its name.
func (r *reader) outwardTool(c *call, words []string) {
	if anyAmong(words, "github gitlab gitea forgejo bitbucket jira linear slack gmail") &&
		anyAmong(words, "create update edit delete remove add merge push fork close submit post send reply write assign dismiss rerun cancel trigger") {
		r.reaches(c, toolPrefix, "changes something on a service")
	}
}

// rehearses reports whether a command has an option with which it only says what it would do.
func rehearses(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return among(name, "--dry-run --dryrun") && !among(value, "false none")
	})
}
