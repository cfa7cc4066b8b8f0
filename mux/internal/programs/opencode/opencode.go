// Package opencode holds all that is particular to OpenCode.
package opencode

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/screen"
)

//go:embed plugin.js
var pluginSource string

// Program is OpenCode. It has plugins in place of hooks.
type Program struct{}

func (Program) Name() string { return "opencode" }

func (Program) Package() string { return "opencode-ai" }

func (p Program) Traits() programs.Traits {
	return programs.Traits{
		Install: launch.Install(p), Tried: "1.19.5", Interrupt: []string{programs.Esc, programs.Esc}, Resumes: true,
		Fresh: "/new", Compact: "/compact", NoTranscript: true, ReportsCost: true, Effort: true, Instructions: true,
	}
}

// withPlugin gives the files and variables that load a copy of the plugin.
func withPlugin(l programs.Launch, source string) (programs.Command, error) {
	const variable, plugin = "OPENCODE_CONFIG_CONTENT", "rkflow-opencode.js"
	path, err := filepath.Abs(filepath.Join(l.Scratch, plugin))
	if err != nil {
		return programs.Command{}, err
	}
	files := map[string]string{plugin: source}
	var role string
	if l.Instructions != "" {
		role, files["role.md"] = filepath.Join(filepath.Dir(path), "role.md"), l.Instructions
	}
	config, err := inlineConfig(launch.Env(l.Getenv, variable), &url.URL{Scheme: "file", Path: filepath.ToSlash(path)}, role, l.MCP)
	if err != nil {
		return programs.Command{}, fmt.Errorf("cannot add rkflow's plugin to %s: %w", variable, err)
	}
	return programs.Command{Env: []string{variable + "=" + config}, Files: files}, nil
}

func (Program) Ask(l programs.Launch) (programs.Command, error) {
	source := strings.Replace(pluginSource, "const overProtocol = false", "const overProtocol = true", 1)
	return withPlugin(programs.Launch{Scratch: l.Scratch, Getenv: l.Getenv}, source)
}

func (p Program) Launch(l programs.Launch) (programs.Command, error) {
	cmd, err := withPlugin(l, pluginSource)
	if err != nil {
		return cmd, err
	}
	cmd.Argv = launch.Start(l, p)
	if l.Effort != "" {
		cmd.Env = append(cmd.Env, "RKFLOW_VARIANT="+l.Effort) // for the plugin
	}
	// It makes up its own ids, at the first prompt.
	if l.Resume && strings.HasPrefix(l.Session, "ses") {
		cmd.Argv, cmd.Session = append(cmd.Argv, "--session", l.Session), l.Session
	}
	cmd.Argv = slices.Concat(cmd.Argv, launch.Model(l), l.Args)
	return cmd, nil
}

// inlineConfig adds the plugin, and any file of instructions, to the user's own inline configuration. The
// plugin sets the permissions, as it alone sees what the user's files deny.
func inlineConfig(own string, plugin *url.URL, role string, mcp *programs.MCP) (string, error) {
	config, err := launch.Object([]byte(own))
	if err != nil {
		return "", err
	}
	if config["plugin"], err = launch.Appended(config["plugin"], launch.JSON(plugin.String())); err != nil {
		return "", fmt.Errorf("plugin: %w", err)
	}
	if role != "" { // OpenCode joins this list to those of the user's files
		if config["instructions"], err = launch.Appended(config["instructions"], launch.JSON(role)); err != nil {
			return "", fmt.Errorf("instructions: %w", err)
		}
	}
	err = addMCP(config, mcp)
	return launch.JSON(config), err
}

func (Program) Setup(rkflow string, getenv func(string) string) programs.Setup {
	mark := "--" + programs.FromSettings
	command := launch.JSON([]string{rkflow, "hook", "opencode", mark})
	return programs.Setup{
		OwnFile: filepath.Join(launch.Home(getenv, "XDG_CONFIG_HOME", ".config"), "opencode", "plugins", "rkflow.js"),
		OwnText: strings.Replace(pluginSource, "const installed = null", "const installed = "+command, 1),
		Mark:    mark,
	}
}

// Respond is read by the plugin, as the body of its reply to the request.
func (Program) Respond(v approve.Verdict) []byte {
	switch v.Decision {
	case approve.Allow:
		return []byte(`{"reply":"once"}` + "\n")
	case approve.Deny:
		return []byte(`{"reply":"reject","message":` + hooks.Refusal(v) + "}\n")
	}
	return nil
}

func (Program) Defuse(prompt string) string {
	return defuse.Closed(defuse.Staying(defuse.Spaced(prompt)))
}

func (Program) Choose(d screen.Dialog, option int) []string { return programs.Keys(d, option) }

// addMCP adds the server to a configuration.
func addMCP(config map[string]json.RawMessage, m *programs.MCP) error {
	if m == nil {
		return nil
	}
	servers, err := launch.Object(config["mcp"])
	if err != nil {
		return fmt.Errorf("mcp: %w", err)
	}
	servers["rkflow"] = json.RawMessage(`{"type":"local","enabled":true,"command":` + launch.JSON([]string{m.Rkflow, "mcp"}) + `}`)
	config["mcp"] = json.RawMessage(launch.JSON(servers))
	return nil
}
