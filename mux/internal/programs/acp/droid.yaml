# Factory's Droid. It has not been run.
extends: acp
install: npm install -g droid
command: [droid, exec, --output-format, acp]
