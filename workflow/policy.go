package workflow

import (
	"reflect"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/mux/approve"
)

// policyKeys are the keys of an approve block.
type policyKeys struct {
	Allow       []string         `flow:"allow" doc:"commands to allow, and tools as tool:NAME; * matches anything"`
	Deny        []string         `flow:"deny" doc:"commands and tools to deny; this wins over allow"`
	Edits       approve.Decision `flow:"edits,enum=allow|ask|deny" doc:"changes to files in the agent's directory or in writable; by default as otherwise"`
	Writable    []string         `flow:"writable" doc:"more folders that edits covers; the temp folder always is one"`
	Dangerous   approve.Decision `flow:"dangerous,enum=ask|deny" doc:"a dangerous request that no pattern spells out; default ask"`
	Outward     approve.Decision `flow:"outward,enum=allow|ask|deny" doc:"a push, a publish, a deploy or another act beyond the checkout, and skipping git's hooks; by default as any other request"`
	Recoverable approve.Decision `flow:"recoverable,enum=allow|ask|deny" doc:"a dangerous deletion or discard that can be undone; by default as dangerous"`
	Otherwise   approve.Decision `flow:"otherwise,enum=ask|allow|deny" doc:"every other request; default ask"`
	Patience    *time.Duration   `flow:"patience" doc:"deny a request that nobody has answered in this time; by default it waits for ever"`
}

func policyFields() []field { return fieldsOf(reflect.TypeFor[policyKeys]()) }

// policyDecl is an approve block. Nil is the empty one.
type policyDecl struct{ options []option }

func (c *checker) readPolicy(n *yaml.Node, at *place) *policyDecl {
	if n == nil || isNull(n) {
		return nil
	}
	return &policyDecl{c.options(c.section(n, "approve", policyFields()), at)}
}

func (d *policyDecl) fill(scope Scope) (approve.Policy, error) {
	var k policyKeys
	var err error
	if d != nil {
		err = fillStruct(&k, d.options, scope)
	}
	return approve.Policy{
		Allow: k.Allow, Deny: k.Deny, Edits: k.Edits, Writable: k.Writable, Dangerous: k.Dangerous, Otherwise: k.Otherwise,
		Outward: k.Outward, Recoverable: k.Recoverable, Patience: k.Patience,
	}, err
}

// Policy works out the flow's approve block.
func (f *Flow) Policy(scope Scope) (approve.Policy, error) { return f.approve.fill(scope) }

// LiteralPolicy returns the flow's approve block, less its keys that have a ${{ }}.
func (f *Flow) LiteralPolicy() approve.Policy {
	policy, _ := f.approve.fill(nil) // literal keys have been checked
	return policy
}

// ParsePolicy reads a stand-alone approve file, with or without a top approve
// key. The error is a [Problems].
func ParsePolicy(file string, data []byte) (approve.Policy, error) {
	c := newChecker(&loading{}, file)
	if root := c.parse(data); root != nil {
		for key := range pairs(root) {
			if key.Value == "approve" {
				root = c.section(root, "an approve file", []field{{key: "approve"}}).nodes["approve"]
			}
		}
		c.flow.approve = c.readPolicy(root, nil)
		if len(c.deferred) > 0 {
			c.errorf(root, "an approve file cannot have a ${{ }}")
		}
	}
	if len(c.problems) > 0 {
		return approve.Policy{}, c.problems.sorted()
	}
	return c.flow.LiteralPolicy(), nil
}
