description: A user's flow that calls the built-in commander.
inputs:
  goal: {}
  test: {default: ""}
  rounds: {type: int, default: 5}
steps:
  - id: work
    call: builtin:commander
    with: {goal: "${{ inputs.goal }}", test: "${{ inputs.test }}", rounds: "${{ inputs.rounds }}"}
outputs:
  tasks: ${{ steps.work.outputs?.tasks }}
  commits: ${{ steps.work.outputs?.commits }}
