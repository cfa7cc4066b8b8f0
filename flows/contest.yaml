name: contest
description: Have several programs build one task, each on a branch, and let tests and a judge pick one.

inputs:
  task: {description: What to build}
  test: {description: The command that runs the tests, default: ""}
  programs: {description: The programs to enter; repeat the name for each, type: list, default: [claude, codex]}
  rounds: {description: How many rounds each gets to make the tests pass, type: int, default: 5}
  setup: {description: A command that prepares each worktree, default: ""}
  base: {description: Where the branches start, default: HEAD}
  test_timeout: {description: How long the tests may take, default: 30m}
  test_files: {description: Patterns of the test files; by default the usual names, type: list, default: []}

agents:
  entrant: {use: "${{ item }}", per_item: true}

approve: {outward: ask, recoverable: allow, otherwise: allow, patience: 10m}

x-tests: &tests
  task: ${{ inputs.task }}
  test: ${{ inputs.test }}
  test_timeout: ${{ inputs.test_timeout }}
  test_files: ${{ inputs.test_files }}

vars:
  passed: [] # the entries whose tests pass, in the order of their commits' names, which gives no author away

steps:
  - if: len(inputs.programs) == 0
    fail: There are no programs to enter.
  - {id: start, name: Note the starting commit, checkpoint: true, of: "${{ inputs.base }}"}
  - id: entries
    each: inputs.programs
    concurrency: ${{ len(inputs.programs) }}
    keep_going: true
    check: false # one is enough
    title: ${{ item }}
    outcome: committed ${{ steps.work.outputs.commit }} on ${{ steps.work.branch }}
    steps:
      - id: work
        call: review.yaml
        agents: {builder: entrant, reviewer: entrant} # the reviewer takes no turn
        with: {<<: *tests, rounds: "${{ inputs.rounds }}", review: false, exhausted: defer}
        worktree: {name: "${{ inputs.task }}", base: "${{ steps.start.commit }}", setup: "eval ${{ inputs.setup }}"}
  - set:
      passed: |-
        ${{ steps.entries.results | map(({program: inputs.programs[#index], work: .work})) | filter(.work.ok)
          | map(({program: .program, branch: .work.branch, commit: .work.outputs.commit, evidence: .work.outputs.evidence, rounds: .work.outputs.rounds}))
          | sortBy(.commit) }}
  - if: len(vars.passed) == 0
    fail: "No entry has passed its tests, and a resume tries none again; `rkflow rewind ${{ run.id }} entries` begins anew. The first failure: ${{ steps.entries.error }}"

  - id: judged
    call: contest.judge.yaml
    with: {<<: *tests, start: "${{ steps.start.commit }}", entries: "${{ map(vars.passed, ({commit: .commit, evidence: .evidence})) }}"}
    worktree: {name: judge, base: "${{ steps.start.commit }}", setup: "eval ${{ inputs.setup }}", temporary: true}
  - id: comparison
    name: Compare the entries
    summary: true
    log: |
      ${{ vars.passed | map("entry" + string(#index + 1) + " is " + .program + "'s, on " + .branch + ", from round " + string(.rounds) + ": "
        + steps.judged.outputs.facts[#index] + (#index == steps.judged.outputs.winner ? " It wins." : "")) | join("\n") }}
      ${{ steps.judged.outputs.reasons }}
  - if: steps.judged.outputs.winner < 0
    fail: The judge has accepted no entry.

outputs:
  branch: '${{ steps.judged.ok and steps.judged.outputs.winner >= 0 ? vars.passed[steps.judged.outputs.winner].branch : "" }}'
  program: '${{ steps.judged.ok and steps.judged.outputs.winner >= 0 ? vars.passed[steps.judged.outputs.winner].program : "" }}'
