# OpenCode, over the Agent Client Protocol
extends: acp
install: npm install -g opencode-ai
tried: 1.19.5
command: [opencode, acp]
env:
  OPENCODE_PERMISSION: '{"bash": "ask", "edit": "ask", "rkflow_*": "ask"}' # by default it asks for none of these
