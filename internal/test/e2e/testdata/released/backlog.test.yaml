defaults:
  inputs: {tasks: [Fix dates, "Add --quiet\nIt hides progress.", Read a | b]}
  script: # these steps are those of review.yaml
    start: base1
    before: ""
    tree: tree1
    build: Done.
    stage: " a.go | 1 +"
    review: "VERDICT: approve"
    commit: abc1234

cases:
  - name: each task gets its own branch
    inputs: {test: make test, setup: make deps}
    script:
      work: {expect: make deps}
      tests: {expect: make test}
      tasks[1].build: {expect: It hides progress.}
    expect:
      outputs:
        failed: 0
        table: |
          | Task | Branch | Outcome |
          |---|---|---|
          | Fix dates | rkflow/test/tasks-0-work | committed abc1234 |
          | Add --quiet | rkflow/test/tasks-1-work | committed abc1234 |
          | Read a \| b | rkflow/test/tasks-2-work | committed abc1234 |

  - name: failures do not stop the rest, and fail the run
    inputs: {concurrency: 1}
    script:
      tasks[0].build: {fault: death}
      tasks[1].work: {error: the setup failed}
    expect:
      error: 2 of 3 tasks failed
      path: ["tasks[2].commit"]
      outputs: {failed: 2}
      outputs_contain:
        table: ["failed: builder died", "failed: the setup failed", committed abc1234]

  - name: an empty list is no success
    inputs: {tasks: []}
    expect: {error: no tasks}
