# The flow is called after its file. `rkflow check NAME` finds its mistakes, and
# `rkflow test NAME` runs the cases beside it, with no agents.
description: Have an agent work on a task until the tests pass.

# Given as NAME=VALUE to `rkflow run`. One with no default is required.
inputs:
  task: {description: What to do}
  test: {description: The command that runs the tests, default: make test}

# Each starts in a tmux pane when it is first asked.
agents:
  builder: {use: claude} # or codex, gemini, opencode

# What agents may do unasked. Every other request waits for `rkflow answer`.
approve:
  edits: allow
  allow: ["git status *", "git diff *"]

vars:
  work: ${{ inputs.task }}

steps:
  - id: rounds
    max: 3 # after that, you are asked whether to go on
    until: steps.tests.ok
    loop:
      - id: build
        ask: builder
        prompt: ${{ vars.work }}
      - id: tests
        run: eval ${{ inputs.test }} # a value is one word of data, unless you eval it
        check: false # a failure here does not end the flow
      - set:
          work: |
            The tests fail. Fix the cause.

            ${{ tail(steps.tests.output, 100) }}

# Printed at the end.
outputs:
  rounds: ${{ steps.rounds.count }}
