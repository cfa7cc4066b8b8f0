package approve

import (
	"slices"
	"strings"
)

// rewriter reads formatters and package managers, which change a project's
// sources or manifests. Builds and tests are not among them.
func (r *reader) rewriter(c *call, name string) {
	args := c.args()
	o := parse(args, "")
	verb, next := at(o.operands, 0), at(o.operands, 1)
	checks := anyAmong(args, "--check --check-only --diff -diff --dry-run")
	rewrites := false
	switch name {
	case "gofmt", "goimports", "gofumpt", "shfmt":
		if slices.Contains(args, "-w") {
			r.write(c, o.operands...)
		}
	case "go":
		rewrites = among(verb, "fmt fix get generate") || among(verb, "mod work") && among(next, "tidy edit init vendor use")
	case "cargo":
		rewrites = among(verb, "fmt fix add remove update") || slices.Contains(args, "--fix")
	case "black", "isort", "rustfmt":
		rewrites = true
	case "ruff", "biome", "golangci-lint", "terraform":
		rewrites = among(verb, "format fmt") && !slices.Contains(args, "-check") || anyAmong(args, "--fix --write")
	case "prettier", "eslint", "stylelint", "rubocop":
		rewrites = anyAmong(args, "--write -w --fix -a -A --autocorrect")
	case "clang-format", "yq", "autopep8", "yapf":
		rewrites = anyAmong(args, "-i --inplace --in-place")
	case "npm", "pnpm", "yarn", "uv", "poetry":
		rewrites = among(verb, "add remove rm uninstall update upgrade") || among(verb, "install i") && next != "" ||
			anyAmong(args, "--fix --write") || slices.ContainsFunc(o.operands, func(s string) bool { return strings.HasSuffix(s, ":fix") })
	}
	if rewrites && !checks {
		r.touch(c, ".", changes)
	}
}
