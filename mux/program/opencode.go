package program

import (
	_ "embed"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

//go:embed opencode_plugin.js
var opencodePlugin string

// opencode is OpenCode. It has plugins in place of hooks.
type opencode struct{}

func (opencode) Name() string { return "opencode" }

func (opencode) pkg() string { return "opencode-ai" }

func (p opencode) Traits() Traits {
	return Traits{Install: install(p), Tried: "1.19.5", Interrupt: []string{esc, esc}, Fresh: "/new", Compact: "/compact"}
}

func (p opencode) Launch(l Launch) (Command, error) {
	const variable, plugin = "OPENCODE_CONFIG_CONTENT", "rkflow-opencode.js"
	path, err := filepath.Abs(filepath.Join(l.Scratch, plugin))
	if err != nil {
		return Command{}, err
	}
	config, err := opencodeConfig(env(l.Getenv, variable), &url.URL{Scheme: "file", Path: filepath.ToSlash(path)}, l.MCP)
	if err != nil {
		return Command{}, fmt.Errorf("cannot add rkflow's plugin to %s: %w", variable, err)
	}
	cmd := Command{Argv: l.start(p), Env: []string{variable + "=" + config}, Files: map[string]string{plugin: opencodePlugin}}
	// It makes up its own ids, at the first prompt.
	if l.Resume && strings.HasPrefix(l.Session, "ses") {
		cmd.Argv, cmd.Session = append(cmd.Argv, "--session", l.Session), l.Session
	}
	cmd.Argv = slices.Concat(cmd.Argv, l.model(), l.Args)
	return cmd, nil
}

// opencodeConfig adds the plugin to the user's own inline configuration. The
// plugin sets the permissions, as it alone sees what the user's files deny.
func opencodeConfig(own string, plugin *url.URL, mcp *MCP) (string, error) {
	config, err := object([]byte(own))
	if err != nil {
		return "", err
	}
	if config["plugin"], err = appended(config["plugin"], jsonText(plugin.String())); err != nil {
		return "", fmt.Errorf("plugin: %w", err)
	}
	err = mcp.opencode(config)
	return jsonText(config), err
}

func (opencode) setup(rkflow string, getenv func(string) string) Setup {
	mark := "--" + FromSettings
	command := jsonText([]string{rkflow, "hook", "opencode", mark})
	return Setup{
		OwnFile: filepath.Join(home(getenv, "XDG_CONFIG_HOME", ".config"), "opencode", "plugins", "rkflow.js"),
		OwnText: strings.Replace(opencodePlugin, "const installed = null", "const installed = "+command, 1),
		Mark:    mark,
	}
}

// Respond is read by the plugin, as the body of its reply to the request.
func (opencode) Respond(v approve.Verdict) []byte {
	switch v.Decision {
	case approve.Allow:
		return []byte(`{"reply":"once"}` + "\n")
	case approve.Deny:
		return []byte(`{"reply":"reject","message":` + refusal(v) + "}\n")
	}
	return nil
}

func (opencode) Defuse(prompt string) string {
	return closed(staying(spaced(prompt)))
}

func (opencode) Choose(d screen.Dialog, option int) []string { return choose(d, option) }
