# Qwen Code, over the Agent Client Protocol
extends: acp
install: npm install -g @qwen-code/qwen-code
tried: 0.15.10
command: [qwen, --acp]
args: [--approval-mode, default]
model: [--model, "{model}"]
