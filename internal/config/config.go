// Package config reads the user's own defaults.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/workflow"
)

// Config is the user's config.yaml.
type Config struct {
	Agents  map[string]Programs `yaml:"agents"` // for the built-in flows, by the agents' names
	Approve yaml.Node           `yaml:"approve"`
	Notify  string              `yaml:"notify"`
	Prices  usage.Prices        `yaml:"prices"`

	SleepAfter time.Duration `yaml:"sleep_after"` // for the agents that have none
	EarlyStart *bool         `yaml:"early_start"` // nil for true

	Policy approve.Policy `yaml:"-"` // read from Approve
}

// Programs are those of an agent as --agent takes them. They may be written as a list.
type Programs string

// UnmarshalYAML reads either form.
func (p *Programs) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.SequenceNode {
		return n.Decode((*string)(p))
	}
	var list []string
	err := n.Decode(&list)
	*p = Programs(strings.Join(list, ","))
	return err
}

// Dir is the folder of the user's own settings and flows, or "".
func Dir() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "rkflow")
}

// Path is that of the file.
func Path() string { return filepath.Join(Dir(), "config.yaml") }

// IsAt reports whether a file holds the settings. One of their name that has steps is a flow, as any other in that folder.
func IsAt(path string) bool {
	if path != Path() {
		return false
	}
	text, _ := read()
	return !IsFlow(text)
}

// IsFlow reports whether a text is YAML with steps.
func IsFlow(text string) bool {
	var flow struct{ Steps yaml.Node }
	return yaml.Unmarshal([]byte(text), &flow) == nil && !flow.Steps.IsZero()
}

func read() (string, error) {
	data, err := os.ReadFile(Path())
	if err != nil {
		return "", err
	}
	return workflow.DecodeText(data)
}

// Load reads the file, if there is one.
func Load() (c Config, err error) {
	text, err := read()
	if Dir() == "" || errors.Is(err, fs.ErrNotExist) || err == nil && IsFlow(text) {
		return c, nil
	}
	if err == nil {
		decoder := yaml.NewDecoder(strings.NewReader(text))
		decoder.KnownFields(true)
		err = decoder.Decode(&c)
	}
	if err == nil && len(c.Approve.Content)+len(c.Approve.Value) > 0 {
		data, _ := yaml.Marshal(&c.Approve) // it has just been read
		if c.Policy, err = workflow.ParsePolicy("approve", data); err != nil {
			err = errors.New(regexp.MustCompile(`(?m)^approve:\d+:\d+`).ReplaceAllString(err.Error(), "approve"))
		}
	}
	if c.SleepAfter < 0 {
		err = fmt.Errorf("sleep_after must be a time such as 10m, not %s", c.SleepAfter)
	}
	for model, p := range c.Prices {
		for _, price := range []*float64{&p.Input, p.CacheRead, p.CacheWrite, &p.Output} {
			if price != nil && !(*price >= 0 && *price < 1e6) {
				err = fmt.Errorf("%v is no price, for %s", *price, model)
			}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return Config{}, fmt.Errorf("%s: %w", Path(), err)
	}
	return c, nil
}
