# Kimi Code CLI. It has not been run.
extends: acp
install: npm install -g @moonshot-ai/kimi-code
command: [kimi, acp]
