name: babysit
description: Answer a running agent's dialogs by policy until it is done.

inputs:
  pane: {description: The pane that the agent runs in}
  allow: {description: Patterns of commands to allow, type: list, default: []}
  deny: {description: Patterns of commands to deny, type: list, default: []}
  edits: {description: "For edits inside its folder: ask, allow or deny", default: ask}
  outward: {description: "For a push, a publish or a deploy: ask, allow or deny", default: ask}
  otherwise: {description: "For any other harmless request: ask, allow or deny", default: ask}

agents:
  agent:
    pane: ${{ inputs.pane }}

approve:
  allow: ${{ inputs.allow }}
  deny: ${{ inputs.deny }}
  edits: ${{ inputs.edits }}
  outward: ${{ inputs.outward }}
  otherwise: ${{ inputs.otherwise }}

vars:
  answered: 0
  misses: 0

steps:
  - id: watch
    max: 1000
    loop:
      - id: wait
        await: agent
        until: [idle, waiting]
      - id: look
        classify: agent
      - branch:
          - when: steps.wait.report == "gone" or steps.look.state == "gone"
            then:
              - fail: The agent in ${{ inputs.pane }} has exited.
          - when: steps.look.state == "waiting"
            then:
              - id: reply
                answer: agent
                choose: policy
                check: false # someone may have answered in the pane first
              - set:
                  answered: "${{ vars.answered + (steps.reply.ok ? 1 : 0) }}"
                  misses: "${{ steps.reply.ok ? 0 : vars.misses + 1 }}"
              - if: vars.misses == 3
                fail: "The dialog cannot be answered: ${{ steps.reply.error }}"
          - when: steps.wait.report == "idle" and steps.look.state == "idle"
            then:
              - break:
          - else:
              - sleep: 1s # it has moved on since the wait ended
  - id: screen
    capture: agent
    lines: 30

outputs:
  answered: ${{ vars.answered }}
  screen: ${{ steps.screen.text }}
