# Gemini CLI, over the Agent Client Protocol
extends: acp
install: npm install -g @google/gemini-cli
tried: 0.72.0
command: [gemini, --acp]
args: [--approval-mode, default]
model: [--model, "{model}"]
