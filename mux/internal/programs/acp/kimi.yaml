# Kimi CLI. It has not been run.
extends: acp
install: uv tool install kimi-cli
command: [kimi, acp]
