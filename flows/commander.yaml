name: commander
description: A commander plans tasks and judges; each is built, tested, reviewed and committed.

inputs:
  goal: {description: What to achieve}
  test: {description: The command that runs the tests, default: ""}
  rounds: {description: How many rounds a task gets before a person is asked, type: int, default: 5}
  test_timeout: {description: How long the tests may take, default: 30m}
  evidence: {description: "Run the old tests on the new code, and the new on the old", type: bool, default: true}
  test_files: {description: Patterns of the test files; by default the usual names, type: list, default: []}

agents:
  commander: {use: claude, readonly: true}
  builder: {use: claude}
  reviewer: {use: codex, readonly: true}
  monitor: {use: shell}

approve:
  deny: ["git commit *", "git push *"]
  outward: ask # a push, a publish, a deploy, or skipping git's hooks
  recoverable: allow # a deletion that can be undone
  otherwise: allow # but a dangerous or unreadable request goes to a person
  patience: 10m

vars:
  commits: []
  unchanged: []

steps:
  - {id: before, name: Look for uncommitted work, checkpoint: true, edits: list}
  - id: keep
    if: steps.before.edits != ""
    human: |
      This work is not committed. Include it in the first task's commit, stop, or leave it out?
      ${{ steps.before.edits }}
    choices: [include, stop, leave]
  - if: steps.keep.answer == "stop"
    fail: Commit or stash your work and start a new run, or add --worktree.
  - {if: steps.keep.ran, name: Note the answer, checkpoint: true, edits: "${{ steps.keep.answer }}"}
  - id: first_run
    name: Run the tests first
    if: inputs.test != ""
    baseline: (eval ${{ inputs.test }})
    task: ${{ inputs.goal }}
    in: monitor
    timeout: ${{ inputs.test_timeout }}
    stall: ${{ inputs.test_timeout }}

  - id: plan
    ask: commander
    prompt: |
      You lead a builder and a reviewer, and write no code yourself. The goal is:

      ${{ inputs.goal }}
      ${{ steps.keep.note == "" ? "" : "\nThe person in charge adds: " + steps.keep.note + "\n" }}
      ${{ steps.first_run.notice }}
      Read the repository, then split the goal into as few tasks as make sense, in order. Each becomes
      one commit, so it must change files and leave the tests passing. The title is the commit's subject.
      The brief tells a builder who has not seen this what to change and how to tell that it is done.
      If there is nothing to do, give no tasks and say why.
    schema:
      type: object
      required: [tasks]
      properties:
        tasks:
          type: array
          items:
            type: object
            required: [title, brief]
            properties: {title: {type: string, minLength: 1}, brief: {type: string}}
  - if: len(steps.plan.data.tasks) == 0
    fail: "The commander planned no tasks: ${{ steps.plan.reply }}"

  - id: tasks
    each: steps.plan.data.tasks
    as: task
    steps:
      - id: reviewed
        call: review.yaml
        agents: {builder: builder, reviewer: reviewer, judge: commander, monitor: monitor}
        with:
          task: "${{ task.title }}\n\n${{ task.brief }}"
          context: "This task is one step towards a goal, and others follow. The goal is: ${{ inputs.goal }}"
          test: ${{ inputs.test }}
          rounds: ${{ inputs.rounds }}
          test_timeout: ${{ inputs.test_timeout }}
          evidence: ${{ inputs.evidence }}
          test_files: ${{ inputs.test_files }}
          judge: claude # any program will do here, as the commander is lent in its place
          watch: true
          unchanged: continue
          uncommitted: leave # what was there at the start has been asked about
      - set:
          commits: ${{ concat(vars.commits, [steps.reviewed.outputs.commit]) | filter(# != "") }}
          unchanged: '${{ concat(vars.unchanged, steps.reviewed.outputs.commit == "" ? [task.title] : []) }}'

outputs:
  tasks: ${{ map(steps.plan.data?.tasks ?? [], .title) }}
  commits: ${{ vars.commits }}
  unchanged: ${{ vars.unchanged }}
