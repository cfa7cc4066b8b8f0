// Package workflow is rkflow's flow language. It parses and checks a flow,
// evaluates its expressions and describes the language to editors and readers.
// It has no effects: even files reach it through a [Loader].
package workflow

import "regexp"

// Spec declares a step: its verb, its options and its result.
//
// Options is the zero value of a struct whose fields are tagged
// `flow:"KEY[,flag...]" doc:"one line"`. The field whose KEY is the verb holds
// the verb's value. The flags are:
//
//	required     the key must be given
//	agent        it names a declared agent, or on a []string several
//	shellagent   it names a declared agent that has `use: shell`
//	file         it is a path, and the field gets that file's filled-in text
//	oneof=GROUP  exactly one key of the group must be given
//	atmost=GROUP at most one key of the group may be given
//	enum=a|b|c   its valid values
//	words=FIELD  this list is what the result's FIELD can be, apart from ""
//	in=KEY       it must be in the list at KEY, if that is given
//
// A field is a string, bool, *bool, int, time.Duration, *time.Duration, []string,
// map[string]string, *regexp.Regexp, [][Label], [JSONSchema] or [Shell].
//
// Result is the zero value of a struct whose fields are tagged
// `json:"name" doc:"one line"`, and optionally `enum:"a|b"`. Every result also
// gets ran, ok and error. [Warnings] takes a [JSONSchema] option to describe the field named data.
type Spec struct {
	Verb, Doc       string
	Options, Result any
}

// Label is one entry of an ordered map from labels to patterns.
type Label struct {
	Name    string
	Pattern *regexp.Regexp
}

// Shell is a command with its ${{ }} filled in as data.
type Shell struct {
	Script  string // a whole script for bash or sh, to be run from a file
	Display string // the command with its values shown; for people, never for a shell
}
