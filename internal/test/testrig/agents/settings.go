package agents

import (
	"fmt"
	"path/filepath"
)

// Claude Code knows an approved key by its last 20 characters.
const madeUpKey = "made-up-00000000000000000000"

func (r *Rig) configure(path, format string, args ...any) {
	r.Write(filepath.Join(r.Home, path), fmt.Sprintf(format, args...))
}

func (r *Rig) setUpClaude(trusted bool) {
	r.configure(".claude.json", `{
  "hasCompletedOnboarding": true,
  "customApiKeyResponses": {"approved": [%q]},
  "projects": {%q: {"hasTrustDialogAccepted": %t}}
}`, madeUpKey[len(madeUpKey)-20:], r.Work, trusted)
	r.Setenv("ANTHROPIC_BASE_URL", r.Model.URL)
	r.Setenv("ANTHROPIC_API_KEY", madeUpKey)
	r.Setenv("CLAUDE_CODE_TMPDIR", r.Tmp)
	for _, name := range []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_DISABLE_AGENT_VIEW", "DISABLE_AUTOUPDATER"} {
		r.Setenv(name, "1")
	}
}

func (r *Rig) setUpCodex(trusted bool) {
	var trust string
	if trusted {
		trust = fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", r.Work)
	}
	r.configure(".codex/config.toml", `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[features]
daemon_updates = false

[analytics]
enabled = false

[feedback]
enabled = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"

%s`, r.Model.URL, trust)
	r.Setenv("SCRIPTED_API_KEY", madeUpKey)
}

func (r *Rig) setUpGemini(trusted bool) {
	r.configure(".gemini/settings.json", `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "telemetry": {"enabled": false}
}`)
	if trusted {
		r.configure(".gemini/trustedFolders.json", `{%q: "TRUST_FOLDER"}`, r.Work)
	}
	r.Setenv("GOOGLE_GEMINI_BASE_URL", r.Model.URL)
	r.Setenv("GEMINI_API_KEY", madeUpKey)
}

func (r *Rig) setUpOpenCode() {
	r.configure(".config/opencode/opencode.json", `{
  "model": "scripted/scripted",
  "enabled_providers": ["scripted"],
  "permission": {"bash": "ask", "edit": "ask"},
  "share": "disabled",
  "provider": {
    "scripted": {
      "name": "Scripted",
      "npm": "@ai-sdk/openai-compatible",
      "models": {"scripted": {"name": "Scripted", "variants": {"low": {"reasoningEffort": "low"}}}},
      "options": {"baseURL": "%s/opencode/v1", "apiKey": %q}
    }
  }
}`, r.Model.URL, madeUpKey)
	for _, name := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"} {
		r.Setenv("OPENCODE_DISABLE_"+name, "1")
	}
}

func (r *Rig) setUpQwen(trusted bool) {
	r.configure(".qwen/settings.json", `{
  "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false},
  "model": {"name": "scripted"},
  "memory": {"enableManagedAutoMemory": false},
  "ui": {"enableFollowupSuggestions": false},
  "security": {"auth": {"selectedType": "openai", "baseUrl": "%s/qwen/v1", "apiKey": %q}, "folderTrust": {"enabled": true}}
}`, r.Model.URL, madeUpKey)
	if trusted {
		r.configure(".qwen/trustedFolders.json", `{%q: "TRUST_FOLDER"}`, r.Work)
	}
}

func (r *Rig) setUpCopilot(trusted bool) {
	if trusted {
		r.configure(".copilot/config.json", `{"trustedFolders": [%q]}`, r.Work)
	}
	r.Setenv("COPILOT_OFFLINE", "true")
	r.Setenv("COPILOT_AUTO_UPDATE", "false")
	r.Setenv("COPILOT_PROVIDER_BASE_URL", r.Model.URL+"/copilot/v1")
	r.Setenv("COPILOT_PROVIDER_API_KEY", madeUpKey)
	r.Setenv("COPILOT_MODEL", "gpt-4.1")
}
