// Package profile drives a program that a YAML file describes.
package profile

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/shell"
)

// Profile is such a file. The tags give its JSON Schema.
type Profile struct {
	Extends string `json:"extends,omitempty" yaml:"extends" jsonschema:"a program that this one is, but for the keys here"`
	Install string `json:"install,omitempty" yaml:"install" jsonschema:"the command that installs it"`
	Package string `json:"package,omitempty" yaml:"package" jsonschema:"its npm package"`
	Tried   string `json:"tried,omitempty" yaml:"tried" jsonschema:"the version that the profile was tried with"`

	Command Words              `json:"command,omitempty" yaml:"command" jsonschema:"the words that start it"`
	Args    Words              `json:"args,omitempty" yaml:"args" jsonschema:"more arguments, after those of the program that it extends"`
	Env     map[string]string  `json:"env,omitempty" yaml:"env" jsonschema:"more environment variables"`
	Files   map[string]Content `json:"files,omitempty" yaml:"files" jsonschema:"files to write in {scratch} first; a map is written as JSON"`

	Model        Words `json:"model,omitempty" yaml:"model" jsonschema:"the arguments that pass {model}"`
	Effort       Words `json:"effort,omitempty" yaml:"effort" jsonschema:"the arguments that pass {effort}"`
	Instructions Words `json:"instructions,omitempty" yaml:"instructions" jsonschema:"the arguments that add {instructions} to its system prompt"`
	Sandbox      Words `json:"sandbox,omitempty" yaml:"sandbox" jsonschema:"the arguments that confine its writes to {dir}, or else make it exit"`
	MCP          Words `json:"mcp,omitempty" yaml:"mcp" jsonschema:"the arguments that give it {mcp}, which is JSON with mcpServers"`
	Start        Words `json:"start,omitempty" yaml:"start" jsonschema:"the arguments that start a conversation with the id {session}"`
	Resume       Words `json:"resume,omitempty" yaml:"resume" jsonschema:"the arguments that carry on the conversation {session}"`

	Interrupt []string `json:"interrupt,omitempty" yaml:"interrupt" jsonschema:"the keys that end a turn, each esc or ctrl-c; default ctrl-c"`
	Fresh     string   `json:"fresh,omitempty" yaml:"fresh" jsonschema:"its command for a new conversation"`
	Compact   string   `json:"compact,omitempty" yaml:"compact" jsonschema:"its command that compacts the conversation"`
	Settle    string   `json:"settle,omitempty" yaml:"settle" jsonschema:"a time, such as 100ms, in which an Enter after a paste does not submit it"`
	Warmup    string   `json:"warmup,omitempty" yaml:"warmup" jsonschema:"a time for which its input box may show at its start before it takes a paste"`

	Ready       string   `json:"ready,omitempty" yaml:"ready" jsonschema:"without input, a pattern of its idle screen, which is matched at the cursor"`
	Busy        string   `json:"busy,omitempty" yaml:"busy" jsonschema:"a pattern of its working screen"`
	Input       string   `json:"input,omitempty" yaml:"input" jsonschema:"a pattern of its input box, whose first group is what has been typed"`
	Placeholder string   `json:"placeholder,omitempty" yaml:"placeholder" jsonschema:"a pattern of what the empty box shows"`
	Interrupted string   `json:"interrupted,omitempty" yaml:"interrupted" jsonschema:"a pattern of what stands above the box after an interrupt"`
	Error       string   `json:"error,omitempty" yaml:"error" jsonschema:"a pattern of what stands above the box after an error, whose first group is the message"`
	Dialogs     []Dialog `json:"dialogs,omitempty" yaml:"dialogs" jsonschema:"its dialogs; the first that matches counts"`

	Hooks      Hooks      `json:"hooks,omitzero" yaml:"hooks" jsonschema:"what the JSON means that it gives to rkflow hook NAME"`
	Transcript Transcript `json:"transcript,omitzero" yaml:"transcript" jsonschema:"what the lines of JSON mean in the transcript that its hooks name"`
}

// Dialog is a pattern of a list of options.
type Dialog struct {
	Kind  string `json:"kind" yaml:"kind" jsonschema:"permission, question, wall or menu"`
	Match string `json:"match" yaml:"match" jsonschema:"a pattern of its text, less any frame; a group called command or files shows which request it is about"`
	Keys  string `json:"keys,omitempty" yaml:"keys" jsonschema:"how an option is picked: arrows, digit, digit-enter, or none if only a person can; default arrows"`
}

// Hooks reads the calls of a program's hooks.
type Hooks struct {
	Session    string `json:"session,omitempty" yaml:"session" jsonschema:"an expression for the conversation's id"`
	Transcript string `json:"transcript,omitempty" yaml:"transcript" jsonschema:"an expression for the transcript's path"`
	Events     []Rule `json:"events,omitempty" yaml:"events" jsonschema:"the first that holds counts"`
	Allow      string `json:"allow,omitempty" yaml:"allow" jsonschema:"what a hook prints to allow a request"`
	Deny       string `json:"deny,omitempty" yaml:"deny" jsonschema:"what it prints to deny one; {reason} is a JSON string"`
}

// Transcript reads a program's own record of a conversation.
type Transcript struct {
	Events []Rule `json:"events,omitempty" yaml:"events" jsonschema:"they stand in for hooks that are lost, or do not run; the first that holds counts"`
	Usage  Usage  `json:"usage,omitzero" yaml:"usage" jsonschema:"the record of a model call"`
}

// Rule gives a meaning to some JSON objects. All but Is are expressions over an object's fields.
type Rule struct {
	If   string `json:"if" yaml:"if" jsonschema:"an expression over the object's fields"`
	Is   string `json:"is" yaml:"is" jsonschema:"ready, cleared, prompt, working, command, edit, tool, question, reply, error, interrupted, compacted, exited or nothing"`
	Text string `json:"text,omitempty" yaml:"text" jsonschema:"an expression for the prompt, command, path or paths, tool's name, question, reply or message"`
	Dir  string `json:"dir,omitempty" yaml:"dir" jsonschema:"of a request, an expression for its directory"`
	With string `json:"with,omitempty" yaml:"with" jsonschema:"of a tool, an expression for its arguments; of an error, one for its cause: passing, login or credit"`
}

// Usage holds expressions over a record's fields.
type Usage struct {
	If     string `json:"if" yaml:"if"`
	ID     string `json:"id" yaml:"id"`
	Model  string `json:"model,omitempty" yaml:"model"`
	Time   string `json:"time,omitempty" yaml:"time"`
	Input  string `json:"input,omitempty" yaml:"input" jsonschema:"the tokens that were read, less the cached ones"`
	Cached string `json:"cached,omitempty" yaml:"cached"`
	Output string `json:"output,omitempty" yaml:"output"`
}

// Words is a command line. It may be written as one text, which is split as a shell would.
type Words []string

// UnmarshalYAML reads either form.
func (w *Words) UnmarshalYAML(n *yaml.Node) (err error) {
	if n.Kind != yaml.ScalarNode {
		return n.Decode((*[]string)(w))
	}
	const tilde = "\uE000" // keeps ~ for the launch, in quotes or not
	if *w, err = shell.Fields(strings.ReplaceAll(n.Value, "~", tilde), func(string) string { return "" }); err != nil || strings.Contains(n.Value, "$") {
		return fmt.Errorf("line %d: %q is more than plain words: give a list, such as [sh, -c, …]", n.Line, n.Value)
	}
	for i, word := range *w {
		(*w)[i] = strings.ReplaceAll(word, tilde, "~")
	}
	return nil
}

// Content is a file's text.
type Content string

// UnmarshalYAML takes a text as it is, and anything else as JSON.
func (c *Content) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		return n.Decode((*string)(c))
	}
	var value any
	if err := n.Decode(&value); err != nil {
		return err
	}
	data, err := json.Marshal(value)
	*c = Content(data)
	return err
}

// Resolved is a profile with the keys of those that it extends. A run stores it as JSON.
type Resolved struct {
	Profile
	Family string `json:"family"`          // the program at the end of its extends, by whose name its hooks report
	Fault  string `json:"fault,omitempty"` // why it cannot be used
}

func duration(text string) time.Duration {
	d, _ := time.ParseDuration(text) // check has seen to it
	return d
}
