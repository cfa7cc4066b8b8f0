package approve

import (
	"slices"
	"strings"
	"unicode"
)

// forge reads the clients of GitHub, GitLab and their kin. What is not known to read is taken to write.
func (r *reader) forge(c *call, name string) {
	if !among(name, "gh glab hub tea fj") {
		return
	}
	words := parse(c.args(), "-R --repo --hostname").operands
	group, verb := at(words, 0), at(words, 1)
	switch {
	case group == "api":
		if !r.apiWrites(c) {
			return
		}
	case group == "", among(group, "help version completion search status browse config alias clone whoami"):
		return
	case among(verb, "view show list ls status diff checks watch trace logs download checkout co clone get check search "+
		"verify lint token set-default item-list field-list gitignore license"):
		return
	case among(verb, "deploy-key autolink") && among(at(words, 2), "list view"):
		return
	case verb == "" && name != "hub" && among(group, "pr prs pulls mr issue issues repo repos run workflow release releases auth extension"):
		return
	}
	r.reaches(c, group, changesForge)
}

// apiWrites reports whether "gh api" may change something. With a field or a body, its method is POST unless it names one.
func (r *reader) apiWrites(c *call) bool {
	const fields = "-f -F --field --raw-field"
	o := parse(c.args(), fields+" -X -H -q -t -p --method --header --jq --template --preview --input --hostname --cache")
	if strings.TrimPrefix(at(o.operands, 1), "/") == "graphql" {
		return o.has("--input") || slices.ContainsFunc(o.values(fields), func(field string) bool {
			query, isQuery := strings.CutPrefix(field, "query=")
			if file, inFile := strings.CutPrefix(query, "@"); isQuery && inFile {
				query = r.content(file, c.stdin)
			}
			return startsOpaque(field) || isQuery && mayMutate(query)
		})
	}
	if o.has("-X --method") {
		return !readingMethod(o.value("-X --method"))
	}
	return o.has(fields + " --input")
}

func readingMethod(method string) bool { return among(strings.ToUpper(method), "GET HEAD OPTIONS") }

// mayMutate reports whether a GraphQL document has a mutation, or unknown text where one could stand.
func mayMutate(document string) bool {
	var outer strings.Builder
	depth := 0
	for _, char := range document {
		switch {
		case char == '{':
			depth++
		case char == '}':
			depth--
		case depth > 0:
			continue
		}
		outer.WriteRune(char)
	}
	words := strings.FieldsFunc(outer.String(), func(char rune) bool { return !unicode.IsLetter(char) })
	return depth != 0 || marked(outer.String()) || slices.Contains(words, "mutation")
}
