defaults:
  inputs: {tasks: [Fix dates, "Add --quiet\nIt hides progress.", Read a | b]}
  script:
    work: {outputs: {commit: abc1234}}

cases:
  - name: each task gets its own branch
    inputs: {test: make test}
    script:
      tasks[1].work: {expect: [It hides progress., make test], outputs: {commit: def5678}}
    expect:
      outputs:
        failed: 0
        table: |
          | Task | Branch | Outcome |
          |---|---|---|
          | Fix dates | rkflow/test/tasks-0-work | committed abc1234 |
          | Add --quiet | rkflow/test/tasks-1-work | committed def5678 |
          | Read a \| b | rkflow/test/tasks-2-work | committed abc1234 |

  - name: failures do not stop the rest, and fail the run
    inputs: {concurrency: 1, setup: make deps}
    script:
      tasks[0].work: {outputs: {}, error: the builder died}
      tasks[1].work: {expect: make deps, error: the setup failed}
    expect:
      error: 2 of 3 tasks failed
      outputs: {failed: 2}
      outputs_contain:
        table: ["failed: the builder died", "failed: the setup failed", committed abc1234]

  - name: an empty list is no success
    inputs: {tasks: []}
    expect: {error: no tasks}
