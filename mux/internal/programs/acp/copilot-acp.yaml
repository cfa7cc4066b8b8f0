# GitHub Copilot CLI, over the Agent Client Protocol
extends: acp
install: npm install -g @github/copilot
tried: 1.0.102
command: [copilot, --acp]
model: [--model, "{model}"]
