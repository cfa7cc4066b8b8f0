name: ship
description: Build and review tasks side by side, and land them on one tested branch.

inputs:
  tasks: {description: The tasks; repeat the name for each, type: list, default: []}
  plan: {description: "Or a plan in Markdown, as in --file plan=TODO.md", default: ""}
  goal: {description: "Or a goal, for a commander to plan", default: ""}
  confirm: {description: Let you edit and approve the plan first, type: bool, default: false}
  test: {description: The command that runs the tests, default: ""}
  setup: {description: A command that prepares each worktree, default: ""}
  base: {description: Where the branch starts, default: HEAD}
  branch: {description: The new branch's name; by default rkflow/ and the run's id, default: ""}
  concurrency: {description: How many tasks at a time, type: int, default: 3}
  pr: {description: "Push the branch, open a pull request through gh, and see to its checks", type: bool, default: false}
  pr_rounds: {description: How often failed checks and comments go to a builder, type: int, default: 3}
  rounds: {description: How many rounds a task gets before it is set aside, type: int, default: 5}
  test_timeout: {description: How long the tests may take, default: 30m}
  evidence: {description: "Run the old tests on the new code, and the new on the old", type: bool, default: true}
  test_files: {description: Patterns of the test files; by default the usual names, type: list, default: []}

x-review: &review
  onto: ${{ steps.queue.branch }}
  test: ${{ inputs.test }}
  setup: ${{ inputs.setup }}
  rounds: ${{ inputs.rounds }}
  test_timeout: ${{ inputs.test_timeout }}
  evidence: ${{ inputs.evidence }}
  test_files: ${{ inputs.test_files }}
x-worktree: &worktree
  base: refs/heads/${{ steps.queue.branch }}
  setup: eval ${{ inputs.setup }}
  temporary: true

steps:
  - if: count([len(inputs.tasks) > 0, trim(inputs.plan) != "", trim(inputs.goal) != ""]) != 1
    fail: Give one of tasks, plan and goal, as in --file plan=TODO.md.
  - {id: given, name: Read the tasks, if: trim(inputs.goal) == "", plan: "${{ inputs.plan }}", tasks: "${{ inputs.tasks }}"}
  - {id: queue, name: Make the branch, queue: "${{ inputs.branch }}", base: "${{ inputs.base }}"}
  - id: forge
    name: See that a pull request can be opened
    if: inputs.pr
    pull_request: ${{ steps.queue.branch }}
    base: ${{ steps.queue.base }}
    dry_run: true
  - id: planned
    if: not steps.given.ran
    call: ship.plan.yaml
    with: {goal: "${{ inputs.goal }}", test: "${{ inputs.test }}", test_timeout: "${{ inputs.test_timeout }}"}
    worktree: {<<: *worktree, name: plan}
  - id: understood
    name: Settle the plan
    plan: ${{ inputs.plan }}
    tasks: '${{ steps.given.ran ? inputs.tasks : steps.planned.outputs.tasks }}'
    confirm: ${{ inputs.confirm }}
  - log: ${{ steps.understood.text }}

  - id: tasks
    each: steps.understood.tasks
    as: task
    title: ${{ task.title }}
    needs: ${{ task.needs }}
    concurrency: ${{ inputs.concurrency }}
    keep_going: true
    outcome: '${{ steps.work.outputs.commit == "" ? "no change was needed" : "landed as " + steps.work.outputs.commit }}'
    steps:
      - id: work
        call: review.yaml
        with:
          <<: *review
          task: ${{ trim(task.title + "\n\n" + task.brief) }}
          context: |-
            ${{ trim("This is one task of a plan, whose other tasks are built apart from it. "
              + (steps.given.ran ? "" : "The goal of all is: " + inputs.goal) + "\n\n" + steps.understood.context) }}
          exhausted: defer
          unchanged: continue
        worktree: {<<: *worktree, name: "${{ task.title }}"}

  - id: proposed
    if: inputs.pr and any(steps.tasks.results, .work.ok and .work.outputs.commit != "")
    call: ship.pr.yaml
    with:
      <<: *review
      base: ${{ steps.queue.base }}
      pr_rounds: ${{ inputs.pr_rounds }}
      title: |-
        ${{ not steps.given.ran ? split(trim(inputs.goal), "\n")[0]
          : steps.understood.tasks[findIndex(steps.tasks.results, .work.ok and .work.outputs.commit != "")].title + (len(steps.tasks.states) > 1 ? ", and more" : "") }}
    worktree: {<<: *worktree, name: pull request}
  - if: any(steps.tasks.results, not .work.ok)
    fail: ${{ count(steps.tasks.results, not .work.ok) }} of ${{ len(steps.tasks.states) }} tasks are not on ${{ steps.queue.branch }}.
  - if: all(steps.tasks.results, .work.ok and .work.outputs.commit == "")
    fail: No task has changed anything, so there is nothing on ${{ steps.queue.branch }} to merge.

outputs:
  branch: ${{ steps.queue.branch }}
  commits: ${{ steps.tasks.results | filter(.work.ok and .work.outputs.commit != "") | map(.work.outputs.commit) }}
  failed: ${{ count(steps.tasks.results, not .work.ok) }}
  url: ${{ steps.proposed.outputs.url }}
  checks: ${{ steps.proposed.outputs.checks }}
