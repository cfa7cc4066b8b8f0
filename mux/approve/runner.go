package approve

import (
	"cmp"
	"slices"
	"strings"
)

// packaged reads a command whose first word is a package, as in rimraf@5.
func (r *reader) packaged(c *call, argv []string) string {
	if len(argv) == 0 {
		return hole
	}
	program := argv[0]
	if isURL(program) || strings.HasPrefix(program, "github:") || strings.HasPrefix(program, "git+") {
		r.danger(c, runsDownload)
	}
	if i := strings.LastIndex(program, "@"); i > 0 {
		program = program[:i]
	}
	return r.inner(c, prepend(program, argv[1:]), c.stdin)
}

// runner reads "uv run COMMAND", "bundle exec COMMAND" and their kin.
func (r *reader) runner(c *call, name string) {
	const valued = "-c -n -p -w -C -F --call --name --package --python --with --extra --group --project --directory " +
		"--env-file --filter --workspace --prefix --dir --cwd"
	o := parseLeading(c.args(), valued)
	verb := at(o.operands, 0)
	rest := parseLeading(from(o.operands, 1), valued)
	switch {
	case among(name, "uv poetry pipenv pdm hatch rye conda mamba micromamba pixi pipx coverage") && verb == "run",
		among(name, "npm pnpm yarn bundle asdf rbenv pyenv") && among(verb, "exec x dlx"):
		if rest.has("-c --call") {
			r.innerScript(c, rest.value("-c --call"), c.stdin)
		}
		r.packaged(c, rest.operands)
	case among(name, "pnpm yarn") && among(verb, "rimraf prettier eslint prisma"):
		r.inner(c, o.operands, c.stdin)
	case name == "direnv" && verb == "exec":
		r.inner(c, from(o.operands, 2), c.stdin)
	case name == "nix" && slices.ContainsFunc(c.argv, func(a string) bool { return among(a, "-c --command") }):
		r.inner(c, c.argv[slices.IndexFunc(c.argv, func(a string) bool { return among(a, "-c --command") })+1:], c.stdin)
	case name == "go" && verb == "run" && strings.HasSuffix(at(rest.operands, 0), "/rkflow"):
		r.rkflow(c, rest.operands[1:])
	case among(name, "mise aws-vault op doppler dotenv dotenvx infisical devbox lerna"):
		if i := slices.Index(c.argv, "--"); i > 0 {
			r.inner(c, c.argv[i+1:], c.stdin)
		}
	case among(name, "nodemon cargo-watch"), name == "cargo" && verb == "watch":
		for _, code := range parse(c.args(), "-x -s --exec --shell").values("-x -s --exec --shell") {
			r.innerScript(c, code, "")
		}
	case among(name, "make gmake"):
		r.makefile(c)
	case among(name, "concurrently hyperfine"):
		for _, code := range parse(c.args(), "-n -c -w -r --names --warmup --runs").operands {
			r.innerScript(c, code, "")
		}
	}
}

// makefile reads the recipes of a makefile that comes from make's input or
// from the network. One that is saved first has targets that are not run.
func (r *reader) makefile(c *call) {
	file := parse(c.args(), "-f -C --file").value("-f --file")
	text := r.content(cmp.Or(file, "Makefile"), c.stdin)
	if file != "-" && !startsOpaque(text) || !r.readable(c, text) {
		return
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "\t") {
			r.innerScript(c, strings.TrimLeft(line, "\t@-+"), "")
		}
	}
}
