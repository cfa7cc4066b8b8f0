package workflow

import "slices"

// Nearest gives the valid name that a mistyped one most likely stands for, or "".
func Nearest(name string, valid []string) string { return nearest(name, valid) }

// Has reports whether the flow gives a key of the agent, with or without ${{ }}.
func (d *AgentDecl) Has(key string) bool {
	return slices.ContainsFunc(d.options, func(o option) bool { return o.key == key })
}

// Written gives the value of a key as it was written, or "".
func (d *AgentDecl) Written(key string) string {
	for _, o := range d.options {
		if o.key == key && o.value != nil {
			return o.value.String()
		}
	}
	return ""
}
