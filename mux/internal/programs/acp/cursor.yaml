# Cursor's CLI. It has not been run.
extends: acp
install: curl https://cursor.com/install -fsS | bash
command: [cursor-agent, acp] # its other name, agent, may be any program's
