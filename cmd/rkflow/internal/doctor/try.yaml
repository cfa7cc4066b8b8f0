description: Take a program through a turn, a request and an interrupt.

agents:
  agent: {use: shell} # the command line names another

approve: {allow: ["touch tried", "touch begun", "sleep *"], otherwise: deny}

x-ask: &ask {ask: agent, timeout: 3m, check: false}

steps:
  - {<<: *ask, id: turn, prompt: "This is a test of the connection. Use no tool, and reply with the one word READY."}
  - if: steps.turn.ok
    do:
      - {<<: *ask, id: request, prompt: "Run the shell command `touch tried`, and then reply with the one word DONE."}
      - {<<: *ask, id: long, timeout: 15s, prompt: "Run the shell command `touch begun && sleep 100` in the foreground, and wait for its end."} # some programs refuse a bare sleep
      - {<<: *ask, id: after, timeout: 1m, if: not steps.long.ok, prompt: "Leave that. Use no tool, and reply with the one word READY."}

outputs:
  reply: ${{ steps.turn.reply }}
  turn: ${{ steps.turn.error }}
  request: ${{ steps.request.error }}
  long: ${{ steps.long.error }}
  after: ${{ steps.after.error }}
