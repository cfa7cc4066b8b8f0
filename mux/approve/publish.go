package approve

import (
	"slices"
	"strings"
)

// publishingVerbs lists the subcommands with which a program sends work to a registry or a repository, or changes it there.
func publishingVerbs(name string) string {
	switch name {
	case "npm", "pnpm", "yarn", "bun":
		return "publish unpublish deprecate"
	case "cargo", "gem":
		return "publish push yank"
	case "twine", "cabal", "stack", "conan", "anaconda", "maturin":
		return "upload publish"
	case "uv", "poetry", "pdm", "hatch", "flit", "rye", "deno", "jsr", "lerna", "changeset", "vsce", "ovsx", "wasm-pack", "sbt":
		return "publish"
	case "mvn", "mvnw":
		return "deploy release:perform release:prepare"
	case "gradle", "gradlew":
		return "publish publishPlugins"
	case "mix":
		return "hex.publish"
	case "docker", "podman", "nerdctl", "buildah", "docker-compose", "oras", "nuget", "buf", "jj", "sl", "bzr", "brz", "darcs", "dvc":
		return "push"
	case "crane", "skopeo":
		return "push copy cp sync delete tag"
	case "hg", "fossil":
		return "push sync"
	case "svn":
		return "commit ci import lock unlock"
	case "p4", "gt":
		return "submit"
	}
	return ""
}

// publisher reads package managers, release tools, and version control other than git.
func (r *reader) publisher(c *call, name string) {
	args := c.args()
	words := parse(args, "-C -F -H -R -f -p -w --filter --workspace --prefix --dir --cwd --directory --registry --context --file --config").operands
	if strings.HasPrefix(at(words, 0), "+") { // cargo's toolchain
		words = words[1:]
	}
	verb, next := at(words, 0), at(words, 1)
	word := verb
	switch verbs := publishingVerbs(name); {
	case rehearses(args):
		return
	case among(verb, verbs):
	case among(verb, "image manifest compose npm git") && among(next, verbs):
		word = next
	case among(name, "mvn mvnw gradle gradlew sbt") && anyAmong(words, verbs), name == "yarn" && among(verb, "workspace workspaces") && anyAmong(words, verbs):
	case among(name, "dotnet dart flutter pod") && among(verb, "nuget pub trunk") && among(next, "push publish delete"):
	case among(name, "npm pnpm yarn") && among(verb, "dist-tag tag owner access") && !among(next, "ls list get") && next != "":
	case among(name, "docker podman nerdctl") && among(verb, "build buildx compose") &&
		slices.ContainsFunc(args, func(a string) bool {
			return a == "--push" || strings.Contains(a, "push=true") || strings.Contains(a, "type=registry")
		}):
		word = "push"
	case name == "svn" && among(verb, "copy cp move mv delete rm mkdir") && strings.Contains(at(words, len(words)-1), "://"):
	case name == "goreleaser" && (verb == "" || among(verb, "release publish continue announce")) &&
		!slices.ContainsFunc(args, func(a string) bool {
			return among(a, "--snapshot --version") || strings.Contains(a, "publish") && a != verb
		}),
		among(name, "semantic-release release-it np gh-pages"):
		word = name
	case among(name, "make gmake just task") && !slices.Contains(args, "-n") && slices.ContainsFunc(words, shipsByName),
		among(name, "npm pnpm yarn bun mise") && (verb == "run" && shipsByName(next) || shipsByName(verb)):
		word = words[slices.IndexFunc(words, shipsByName)]
	default:
		return
	}
	r.reaches(c, word, publishes)
}

// shipsByName reports whether the name of a project's own task says that it deploys or publishes.
func shipsByName(task string) bool {
	first, _, _ := strings.Cut(task, ":")
	return among(first, "deploy publish")
}
