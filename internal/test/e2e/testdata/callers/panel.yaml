description: A user's flow that calls the built-in panel.
inputs:
  fail_on: {default: major}
steps:
  - id: gate
    call: builtin:panel
    with: {base: main, intent: Page the results, fail_on: "${{ inputs.fail_on }}"}
outputs:
  verdict: ${{ steps.gate.outputs?.verdict }}
  report: ${{ steps.gate.outputs?.report }}
  findings: ${{ steps.gate.outputs?.findings }}
