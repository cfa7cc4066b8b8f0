defaults:
  inputs: {pane: "%3"}
  script:
    screen: All tests pass.

cases:
  - name: dialogs are answered until the agent is idle
    script:
      wait: [waiting, idle, waiting, idle]
      look: [{state: waiting, dialog: permission}, active, {state: waiting, dialog: question}, idle]
    expect:
      path: [reply, reply, screen]
      outputs: {answered: 2, screen: All tests pass.}

  - name: someone answers in the pane first
    script:
      wait: [waiting, idle]
      look: [waiting, idle]
      reply: {error: the dialog is gone}
    expect: {outputs: {answered: 0}}

  - name: a dialog that takes no answer
    script:
      wait: waiting
      look: waiting
      reply: {error: the menu did not close}
    expect: {error: the menu did not close, path: [reply, reply, reply]}

  - name: the agent exits
    script:
      wait: {fault: death}
      look: gone
    expect: {error: has exited, never: [screen]}
