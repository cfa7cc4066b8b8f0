package approve

import "strings"

// remote reads the programs that run a command on another host or in a container.
func (r *reader) remote(c *call, name string) (string, bool) {
	switch name {
	case "ssh":
		const valued = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
		o := parseLeading(c.args(), valued)
		code := strings.Join(parseLeading(from(o.operands, 1), valued).operands, " ")
		r.away(otherHost, func() string {
			if code == "" {
				r.feed(c, c.stdin)
				return hole
			}
			return r.script(c, code, c.stdin)
		})
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		r.docker(c, strings.HasSuffix(name, "-compose"))
		if anyAmong(c.argv, "ps ls images") {
			return hole + many, true
		}
	case "kubectl", "oc":
		o := parse(c.args(), "-n -c -f -l -o --namespace --context --kubeconfig --container")
		switch verb := at(o.operands, 0); {
		case among(verb, "delete drain") && !o.has("--dry-run"):
			r.danger(c, deletesRemote)
		case among(verb, "exec run debug"):
			r.away(container, func() string { return r.inner(c, from(o.operands, max(o.dashes, 2)), c.stdin) })
		}
	default:
		return "", false
	}
	return hole, true
}

func (r *reader) away(s site, read func() string) {
	r.subshell(func() string {
		r.sh.site, r.sh.dirs = s, []string{hole}
		return read()
	})
}

func (r *reader) docker(c *call, compose bool) {
	const global = "-H -c -f -p -l --host --context --config --file --project-name --project-directory --profile --env-file"
	words := parseLeading(c.args(), global).operands
	if among(at(words, 0), "compose container") {
		compose = compose || words[0] == "compose"
		words = parseLeading(words[1:], global).operands
	}
	verb, rest := at(words, 0), from(words, 1)
	switch {
	case among(verb, "exec run"):
		o := parseLeading(rest, "-e -u -w -v -p -h -l -m --env --env-file --user --workdir --volume --publish --name --network "+
			"--entrypoint --mount --platform --label --memory --cpus --add-host --cap-add --device --gpus --hostname --restart --pull --tmpfs --index --shm-size")
		argv := from(o.operands, 1)
		if entry := o.value("--entrypoint"); entry != "" {
			argv = prepend(entry, argv)
		}
		r.away(container, func() string { return r.inner(c, argv, c.stdin) })
	case verb == "prune", at(rest, 0) == "prune", verb == "volume" && among(at(rest, 0), "rm remove"),
		compose && verb == "down" && parse(rest, "").has("-v --volumes"),
		(among(verb, "rm rmi") || at(rest, 0) == "rm") && strings.Contains(derived(rest...), many):
		r.danger(c, "deletes containers or their data in bulk")
	}
}
