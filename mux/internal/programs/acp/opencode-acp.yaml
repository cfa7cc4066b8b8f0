# OpenCode, over the Agent Client Protocol
extends: acp
install: npm install -g opencode-ai
tried: 1.19.5
command: [opencode, acp]
env:
  RKFLOW_ACP_PROGRAM: opencode # so it gets the plugin that makes it ask, whichever command starts it
