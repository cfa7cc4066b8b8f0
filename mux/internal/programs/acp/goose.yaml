# Goose. It has not been run.
extends: acp
install: brew install block-goose-cli
command: [goose, acp]
env:
  GOOSE_MODE: approve # by default it asks for nothing
