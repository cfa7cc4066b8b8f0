name: review
description: Build, test and review until the reviewer approves, then commit.

inputs:
  task: {description: What to build}
  test: {description: The command that runs the tests, default: ""}
  rounds: {description: How many rounds before a person is asked, type: int, default: 5}
  test_timeout: {description: How long the tests may take, default: 30m}
  evidence: {description: "Run the old tests on the new code, and the new on the old", type: bool, default: true}
  test_files: {description: Patterns of the test files; by default the usual names, type: list, default: []}
  message: {description: The commit's message; by default the builder and the task give it, default: ""}
  uncommitted: {description: "What becomes of your uncommitted work: ask, include or leave", default: ask}
  unchanged: {description: "What follows an approval with nothing to commit: fail or continue", default: fail}
  context: {description: What the builder should know beside the task, default: ""}
  judge: {description: The program of a third agent that has to agree too, default: ""}
  watch: {description: Run the tests in a pane, type: bool, default: false}
  review: {description: "Have the work reviewed; if not, it is committed once its tests pass", type: bool, default: true}
  exhausted: {description: "What follows the last round: ask a person, or defer to a resume", default: ask}
  onto: {description: "A branch to land the commit on, from a worktree", default: ""}
  setup: {description: "With onto, a command to run before the tests of the merged work", default: ""}

agents:
  builder: {use: claude}
  reviewer: {use: codex, readonly: true}
  judge: {use: "${{ inputs.judge }}", readonly: true}
  monitor: {use: shell}

approve:
  outward: ask # a push, a publish, a deploy, or skipping git's hooks
  recoverable: allow # a deletion that can be undone
  otherwise: allow # but a dangerous or unreadable request goes to a person
  patience: 10m

x-tests: &tests
  in: '${{ inputs.watch ? "monitor" : "" }}'
  timeout: ${{ inputs.test_timeout }}
  stall: ${{ inputs.test_timeout }}

vars:
  rules: |
    Work in this repository, and follow its conventions. Make the whole change, with tests where
    it has them, and nothing that the task does not call for. Do not weaken or remove a test to
    make it pass. Do not commit: a reviewer reads your work first. Say what you changed, and what
    you could not do. You may end with a line "SUBJECT: …" that gives a commit subject for the
    whole change, in the style of this repository's log.
  fresh: true # the builder has yet to hear the task
  feedback: "" # why the last round was sent back
  notes: "" # what people have said
  findings: []
  ledger: "" # the same, as text
  replies: []
  history: []
  best: {commit: "", round: 0, evidence: null} # the last work whose tests passed, which the reviewer has seen
  start: "" # the commit that the work is on top of
  tree: "" # the files before the work
  unprepared: false # the files have taken in other commits since the setup last ran

steps:
  - {id: start, name: Note the starting commit, checkpoint: true, of: HEAD}
  - {id: before, name: Look for uncommitted work, if: inputs.uncommitted == "ask", checkpoint: true, edits: list}
  - if: steps.before.edits != ""
    do:
      - id: keep
        human: |
          This work is not committed. Include it in this run's commit, stop, or leave it out?
          ${{ steps.before.edits }}
        choices: [include, stop, leave]
      - if: steps.keep.answer == "stop"
        fail: Commit or stash your work and start a new run, or add --worktree.
      - set: {notes: "${{ steps.keep.note }}"}
  - id: tree
    name: Note the starting files
    checkpoint: true
    edits: '${{ steps.keep.ran ? steps.keep.answer : inputs.uncommitted }}'
  - set: {start: "${{ steps.start.commit }}", tree: "${{ steps.tree.commit }}"}
  - {<<: *tests, id: first_run, name: Run the tests first, if: inputs.test != "", baseline: "(eval ${{ inputs.test }})", task: "${{ inputs.task }}"}

  - id: rounds
    max: ${{ inputs.rounds }}
    until: steps.commit.ran and steps.commit.rejection == ""
    stuck: ${{ steps.headway.stuck }}
    exhausted: ${{ inputs.exhausted }}
    offer:
      accept: 'commit the work as it is${{ steps.stage.ran or inputs.test == "" ? "" : ", though its tests do not pass" }}'
      best: '${{ steps.stage.ran or vars.best.round == 0 ? "" : "go back to round " + string(vars.best.round) + ", whose tests passed, and commit that" }}'
    loop:
      - if: steps.rounds.note != ""
        set: {notes: "${{ vars.notes }}\n${{ steps.rounds.note }}"}
      - id: build
        ask: builder
        fresh: ${{ vars.fresh and loop.round > 1 }}
        questions: true
        next: '${{ inputs.review ? "reviewer" : "" }}'
        prompt_file: review.builder.md
      - id: unblock
        if: steps.build.question != ""
        human: |
          The builder cannot go on with "${{ split(trim(inputs.task), "\n")[0] }}". Answer it, or say stop.
          ${{ steps.build.question }}
      - if: lower(steps.unblock.answer) == "stop"
        fail: "Stopped, as the builder could not go on: ${{ steps.build.question }}"

      - {<<: *tests, id: set_up, name: Run the setup again, if: vars.unprepared and not steps.unblock.ran, run: "(eval ${{ inputs.setup }})", litter: true, check: false}
      - {if: steps.set_up.ok, set: {unprepared: false}}
      - {<<: *tests, id: tests, if: inputs.test != "" and not steps.unblock.ran, run: "(eval ${{ inputs.test }})", litter: true, check: false}
      - id: stage
        name: Note the work
        if: steps.tests.ok or inputs.test == "" and not steps.unblock.ran
        checkpoint: true
        since: ${{ vars.start }}
      - id: test_evidence
        name: See what the change does to the tests
        if: steps.stage.ran
        evidence: ${{ steps.stage.commit }}
        since: ${{ vars.tree }}
        test: 'eval ${{ inputs.evidence ? inputs.test : "" }}'
        test_files: ${{ inputs.test_files }}
        test_timeout: ${{ inputs.test_timeout }}
      - id: last_look
        name: Compare with what the reviewer last saw
        if: steps.stage.ran and vars.best.commit != ""
        checkpoint: true
        of: ${{ steps.stage.commit }}
        since: ${{ vars.best.commit }}
      - id: answered
        name: Note the builder's answers
        ledger: ${{ vars.findings }}
        round: ${{ loop.round }}
        answers: ${{ steps.build.reply }}
        raise: '${{ inputs.review ? steps.test_evidence.concern : "" }}'

      - id: review
        if: steps.stage.ran and inputs.review
        ask: reviewer
        verdict: '${{ inputs.judge == "" ? ["approve", "changes"] : ["approve", "changes", "critical"] }}'
        next: '${{ inputs.judge == "" ? "" : "judge" }}'
        prompt_file: review.reviewer.md
      - id: person
        if: steps.review.verdict == "critical"
        human: |
          The reviewer has a critical finding in "${{ split(inputs.task, "\n")[0] }}". Have it fixed (a note goes to the agents), accept the change as it is, or stop?
          ${{ steps.review.reply }}
        choices: [fix, accept, stop]
      - id: ruled
        name: Note the reviewer's rulings
        ledger: ${{ steps.answered.findings }}
        round: ${{ loop.round }}
        review: ${{ steps.review.reply }}
        verdict: ${{ steps.review.verdict }}
        accept: '${{ steps.person.answer == "accept" ? steps.person.by : "" }}'
        note: ${{ steps.person.note }}
      - set:
          findings: ${{ steps.ruled.findings }}
          ledger: ${{ steps.ruled.text }}
          replies: ${{ concat(vars.replies, [tail(steps.build.reply, 5)]) }}
          best: '${{ steps.stage.ran ? {commit: steps.stage.commit, round: loop.round, evidence: steps.test_evidence} : vars.best }}'
          notes: |-
            ${{ trim(vars.notes + "\n" + steps.person.note + (steps.unblock.ran
              ? "Asked: " + steps.build.question + "\nAnswered: " + steps.unblock.answer + " " + steps.unblock.note : "")) }}
      - if: steps.person.answer == "stop"
        fail: Stopped at a critical finding. The task's work is not committed.
      - id: judge
        if: steps.review.ran and inputs.judge != "" and steps.person.answer != "accept"
        ask: judge
        verdict: [commit, fix]
        prompt_file: review.judge.md

      - &commit
        id: commit
        if: steps.stage.ran and not steps.ruled.blocked and steps.judge.verdict != "fix"
        name: Commit what was reviewed
        commit: ${{ inputs.task }}
        replies: ${{ vars.replies }}
        message: ${{ inputs.message }}
        footer: ${{ steps.ruled.override }}
        of: ${{ steps.stage.commit }}
        since: ${{ vars.tree }}
        test: eval ${{ inputs.test }}
        rejected: continue
        unchanged: ${{ inputs.unchanged }}
        onto: ${{ inputs.onto }}
        setup: eval ${{ inputs.setup }}
        test_timeout: ${{ inputs.test_timeout }}
      - if: steps.commit.rejection != "" and steps.commit.base not in ["", vars.start] # other work has landed, and is in the files
        set:
          start: ${{ steps.commit.base }}
          tree: ${{ steps.commit.base }}
          best: '${{ {commit: steps.commit.work, round: 0, evidence: nil} }}'
          history: []
          unprepared: ${{ inputs.setup != "" }}
      - id: headway
        name: See whether the rounds lead anywhere
        if: not steps.commit.ran or steps.commit.rejection != ""
        progress: ${{ vars.history }}
        since: ${{ vars.tree }}
        failures: '${{ steps.commit.ran ? [steps.commit.rejection] : steps.review.ran ? steps.ruled.upheld : [tail(steps.tests.output, 100)] }}'
        heard: ${{ steps.rounds.answer != "" or steps.unblock.ran or steps.person.ran }}
      - if: steps.headway.ran
        set:
          history: ${{ steps.headway.rounds }}
          fresh: ${{ steps.headway.fresh }}
          feedback: |
            ${{ steps.unblock.ran ? "Go on with the task." : not steps.stage.ran
              ? "The tests fail. Find the cause and fix it. `" + inputs.test + "` gives " + split(steps.tests.error, ":\n")[0] + ":\n\n" + steps.tests.excerpt
              : "The work is not accepted yet. Fix each finding, or say why it is wrong. Do not commit.\n\n" + (steps.commit.ran ? steps.commit.rejection
                : (steps.judge.ran ? "The judge: " + steps.judge.reply + "\n\nThe reviewer: " : "") + steps.review.reply) }}

  # A person has overridden the review.
  - {id: back_to_best, if: steps.rounds.answer == "best", restore: "${{ vars.best.commit }}"}
  - id: overridden
    name: Note who overrides what
    if: steps.rounds.answer != ""
    ledger: ${{ vars.findings }}
    round: ${{ steps.rounds.count }}
    raise: '${{ steps.stage.ran or steps.back_to_best.ran ? "" : steps.tests.ran ? "The tests fail." : "The work was not tested or reviewed." }}'
    accept: ${{ steps.rounds.by }}
    note: ${{ steps.rounds.note }}
  - <<: *commit
    id: accepted_commit
    name: Commit what was accepted
    if: steps.overridden.ran
    footer: ${{ steps.overridden.override }}
    test: 'eval ${{ steps.tests.ok or steps.back_to_best.ran ? inputs.test : "" }}'
    rejected: fail

finally:
  - {id: shelved, name: Keep the unfinished work on its branch, if: 'inputs.exhausted == "defer" and run.status == "failed"', shelve: "WIP: ${{ inputs.task }}", check: false}
  - {id: last_ledger, name: Sum up the findings, if: steps.rounds.ran, ledger: "${{ steps.accepted_commit.ok ? steps.overridden.findings : vars.findings }}"}
  - id: account
    name: Sum up
    if: steps.rounds.ran
    summary: true
    log: |
      ${{ inputs.test == "" ? "No tests were run, as no test command was given." : "" }}
      ${{ steps.commit.ok and steps.commit.commit + steps.commit.rejection == "" ? "No change was needed." : "" }}
      ${{ steps.shelved.commit == "" ? "" : "The unfinished work is on the branch " + steps.shelved.branch + "." }}
      ${{ steps.accepted_commit.ok ? "Accepted by " + steps.rounds.by + ", without the reviewer's approval." : "" }}
      ${{ (steps.back_to_best.ran ? vars.best.evidence : steps.test_evidence).summary }}
      ${{ steps.last_ledger.summary }}

outputs:
  rounds: ${{ steps.rounds.count }}
  commit: ${{ steps.commit.commit + steps.accepted_commit.commit }}
  findings: ${{ steps.last_ledger.findings }}
  evidence: '${{ (steps.back_to_best.ran ? vars.best.evidence : steps.test_evidence).evidence }}'
