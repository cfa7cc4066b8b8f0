description: A user's flow that calls the built-in review.
inputs:
  task: {}
  test: {default: ""}
  rounds: {type: int, default: 5}
steps:
  - id: work
    call: builtin:review
    with: {task: "${{ inputs.task }}", test: "${{ inputs.test }}", rounds: "${{ inputs.rounds }}"}
  - id: announce
    run: echo ${{ steps.work.outputs.commit }}
outputs:
  rounds: ${{ steps.work.outputs?.rounds }}
  commit: ${{ steps.work.outputs?.commit }}
