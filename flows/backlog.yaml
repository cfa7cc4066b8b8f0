name: backlog
description: Run review for each task of a list, several at a time, each on a branch of its own.

inputs:
  tasks: {description: The tasks; repeat the name for each, type: list}
  test: {description: The command that runs the tests, default: ""}
  setup: {description: A command that prepares each worktree, default: ""}
  rounds: {description: How many rounds a task gets before a person is asked, type: int, default: 5}
  test_timeout: {description: How long the tests may take, default: 30m}
  evidence: {description: "Run the old tests on the new code, and the new on the old", type: bool, default: true}
  test_files: {description: Patterns of the test files; by default the usual names, type: list, default: []}
  concurrency: {description: How many tasks at a time, type: int, default: 3}

steps:
  - if: len(inputs.tasks) == 0
    fail: There are no tasks.
  - id: tasks
    each: inputs.tasks
    concurrency: ${{ inputs.concurrency }}
    keep_going: true
    title: ${{ split(trim(string(item)), "\n")[0] }}
    outcome: committed ${{ steps.work.outputs.commit }} on ${{ steps.work.branch }}
    steps:
      - id: work
        call: review.yaml
        with:
          task: ${{ item }}
          test: ${{ inputs.test }}
          rounds: ${{ inputs.rounds }}
          test_timeout: ${{ inputs.test_timeout }}
          evidence: ${{ inputs.evidence }}
          test_files: ${{ inputs.test_files }}
        worktree:
          setup: eval ${{ inputs.setup }}
  - if: not all(steps.tasks.results, .work.ok)
    fail: ${{ count(steps.tasks.results, not .work.ok) }} of ${{ len(inputs.tasks) }} tasks failed.

outputs:
  failed: ${{ count(steps.tasks.results, not .work.ok) }}
  table: |
    | Task | Branch | Outcome |
    |---|---|---|
    ${{ steps.tasks.results
      | map([
          split(trim(string(inputs.tasks[#index])), "\n")[0],
          .work.branch,
          .work.ok ? "committed " + .work.outputs.commit : .work.ran ? "failed: " + .work.error : "not started"
        ] | map(replace(replace(#, "\n", " "), "|", "\\|")) | join(" | "))
      | map("| " + # + " |") | join("\n") }}
