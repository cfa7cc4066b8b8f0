package workflow

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Loader gives [Load] the steps that exist and the files that a flow uses.
type Loader struct {
	Specs    []Spec   // the effect steps; the control steps are built in
	Programs []string // the valid values of an agent's use; shell always is one

	// Read returns a file's bytes. Its path is the one given to Load, one that
	// Find returned, or one joined to the directory of either. What a flow at
	// builtin:NAME refers to has the path builtin:FILE.
	Read func(path string) ([]byte, error)

	// Find returns the path of the flow that a call names. A call with a slash
	// or a .yaml or .yml ending is a path and does not come here.
	Find func(name string) (path string, err error)
}

// Load reads, parses and checks a flow with all that it uses. If file itself
// cannot be read the error is Read's; any other is a [Problems].
func Load(file string, env Loader) (*Flow, error) {
	return (&loading{Loader: env}).loadAll(file)
}

// Warnings holds each use of a step's data against that step's schema, in a flow that
// [Load] accepts. They are not errors, since a reply may have more than its schema names.
func Warnings(file string, env Loader) Problems {
	// Types also give a result its zero values, so this is a flow of its own, which never runs.
	_, err := (&loading{Loader: env, typedData: true}).loadAll(file)
	problems, _ := errors.AsType[Problems](err)
	return problems
}

func (l *loading) loadAll(file string) (*Flow, error) {
	data, err := l.Read(file)
	if err != nil {
		return nil, err
	}
	l.specs, l.flows = allSpecs(l.Specs), map[string]*Flow{}
	flow := l.load(file, data)
	var problems Problems
	for _, s := range l.sources {
		problems = append(problems, s.problems...)
	}
	if len(problems) > 0 {
		return nil, problems.sorted()
	}
	return flow, nil
}

// loading is the state of one Load.
type loading struct {
	Loader
	specs   []*stepSpec
	sources []*source
	flows   map[string]*Flow // by path; nil for one that could not be parsed
	chain   []string         // the files whose calls lead here

	typedData bool // a step's data has the type of its schema
}

func (l *loading) newSource(file string) *source {
	s := &source{file: file}
	l.sources = append(l.sources, s)
	return s
}

func (l *loading) load(file string, data []byte) *Flow {
	l.chain = append(l.chain, filepath.Clean(file))
	defer func() { l.chain = l.chain[:len(l.chain)-1] }()
	c := newChecker(l, file)
	root := c.parse(data)
	if root == nil || !c.expect(root, yaml.MappingNode, "a flow") {
		return nil
	}
	c.readFlow(root)
	return c.flow
}

// relative resolves a path that this file names.
func (c *checker) relative(path string) string {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case strings.HasPrefix(c.file, "builtin:"):
		return "builtin:" + filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(c.file), path)
}

// fixedPath reads the name of a file or a flow, which is needed before the run starts.
func (c *checker) fixedPath(n *yaml.Node, key string) (string, bool) {
	if !c.expect(n, yaml.ScalarNode, key) {
		return "", false
	}
	if strings.Contains(n.Value, "${{") {
		c.errorf(n, "%s is read before the run starts, so it cannot have a ${{ }}", key)
		return "", false
	}
	return n.Value, true
}

// callee loads the flow that a call names, or reports why not and returns nil.
func (c *checker) callee(n *yaml.Node) *Flow {
	name, ok := c.fixedPath(n, "call")
	if !ok {
		return nil
	}
	path := c.relative(name)
	if ext := filepath.Ext(name); !strings.Contains(name, "/") && ext != ".yaml" && ext != ".yml" {
		if c.Find == nil {
			c.errorf(n, "there is no flow named %q; give its path", name)
			return nil
		}
		var err error
		if path, err = c.Find(name); err != nil {
			c.errorf(n, "cannot call %q: %v", name, err)
			return nil
		}
	}
	key := filepath.Clean(path)
	if i := slices.Index(c.chain, key); i >= 0 {
		c.errorf(n, "a flow cannot call itself: %s calls %s", strings.Join(c.chain[i:], " calls "), key)
		return nil
	}
	flow, loaded := c.flows[key]
	if len(c.chain) >= maxCallDepth || flow != nil && len(c.chain)+flow.depth >= maxCallDepth {
		c.errorf(n, "calls are nested deeper than the limit of %d flows", maxCallDepth)
		return nil
	}
	if !loaded {
		data, err := c.Read(path)
		if err != nil {
			c.errorf(n, "cannot call %q: %v", name, err)
			return nil
		}
		flow = c.load(path, data)
		c.flows[key] = flow
	}
	return flow
}

// templateFile reads the file that n names as a template.
func (c *checker) templateFile(n *yaml.Node, key string, at *place) *Value {
	name, ok := c.fixedPath(n, key)
	if !ok {
		return brokenValue()
	}
	data, err := c.Read(c.relative(name))
	if err != nil {
		c.errorf(n, "cannot read %s: %v", key, err)
		return brokenValue()
	}
	s := c.newSource(c.relative(name))
	c.own = append(c.own, s)
	text, ok := s.decode(data)
	if !ok {
		return brokenValue()
	} else if strings.TrimSpace(text) == "" {
		c.errorf(n, "the %s %s is empty", key, name)
		return brokenValue()
	}
	return c.template(origin{s, &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: 1, Column: 1}}, at)
}
