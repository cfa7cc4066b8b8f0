package workflow

import (
	"fmt"
	"slices"
	"strings"
)

// Reference returns Markdown tables of all keys, steps and results, under headings of the third and fourth level.
func Reference(specs []Spec) string {
	var b strings.Builder
	for _, part := range []struct {
		title  string
		fields []field
	}{
		{"A flow", flowFields()}, {"An input", inputFields()}, {"An agent", agentFields(nil)},
		{"`approve`", policyFields()}, {"Any step", commonFields()}, {"`retry`", retryFields()},
		{"A case of `branch`", slices.Concat(caseFields(), elseFields())}, {"`worktree`", worktreeFields()},
	} {
		fmt.Fprintf(&b, "### %s\n", part.title)
		keyTable(&b, part.fields)
		b.WriteString("\n")
	}
	b.WriteString("### Steps\n\nEvery step's result has these fields.\n")
	shared := new(stepSpec).resultType()
	resultTable(&b, shared, nil)
	for _, spec := range allSpecs(specs) {
		fmt.Fprintf(&b, "\n#### `%s`\n\n%s\n", spec.verb, spec.doc)
		spec.fields[0].required = false
		keyTable(&b, spec.fields)
		if t := spec.resultType(); len(t.names) > len(shared.names) {
			resultTable(&b, t, shared.names)
		}
	}
	return b.String()
}

func row(b *strings.Builder, cells ...string) {
	for _, cell := range cells {
		b.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	b.WriteString("|\n")
}

func keyTable(b *strings.Builder, fields []field) {
	b.WriteString("\n| Key | Value | Meaning |\n|---|---|---|\n")
	groups, needed := groupsOf(fields)
	for _, f := range fields {
		value := f.describe()
		if f.required && f.key != "else" {
			value += "; required"
		}
		for i, group := range groups {
			others := slices.DeleteFunc(slices.Clone(group), func(key string) bool { return key == f.key })
			if len(others) < len(group) && needed[i] {
				value += "; or else " + code(others, " or ")
			} else if len(others) < len(group) {
				value += "; not with " + code(others, " or ")
			}
		}
		row(b, "`"+f.key+"`", value, f.doc)
	}
}

func resultTable(b *strings.Builder, t *valueType, omit []string) {
	b.WriteString("\n| Result | Value | Meaning |\n|---|---|---|\n")
	var rows func(prefix string, t *valueType)
	rows = func(prefix string, t *valueType) {
		for _, name := range t.names {
			field := t.fields[name]
			value := field.String()
			if field.limited {
				value = code(field.words, ", ")
			}
			if !slices.Contains(omit, prefix+name) {
				row(b, "`"+prefix+name+"`", value, field.doc)
				rows(prefix+name+".", field)
			}
		}
	}
	rows("", t)
}

func code(words []string, between string) string {
	return "`" + strings.Join(words, "`"+between+"`") + "`"
}

// describe names what a key takes.
func (f field) describe() string {
	switch {
	case f.enum != nil && f.shape == listShape:
		return "any of " + code(f.enum, ", ")
	case f.enum != nil:
		return code(f.enum, ", ")
	case f.agent && f.shape == listShape:
		return "an agent, or a list of them"
	case f.agent:
		return "an agent"
	case f.shellAgent:
		return "a shell agent"
	case f.file:
		return "a file"
	case f.pattern:
		return "a pattern"
	}
	return map[shape]string{
		textShape: "text", boolShape: "true or false", intShape: "a number", timeShape: "a time", listShape: "a list",
		mapShape: "a map", patternShape: "a pattern", labelsShape: "a map of patterns", schemaShape: "a JSON Schema",
		shellShape: "a command", anyShape: "any value", nothingShape: "nothing", conditionShape: "a condition",
		itemsShape: "an expression, or a list", stepsShape: "steps", casesShape: "cases", bindingsShape: "a map",
		retryShape: "a number, or a map", worktreeShape: "true or false, or a map", policyShape: "a map",
		inputsShape: "a map", agentsShape: "a map",
	}[f.shape]
}
