defaults:
  inputs: {test: make test}
  script:
    work: {outputs: {commit: abc1234}}

cases:
  - name: a checklist lands on one branch
    inputs:
      plan: |
        Keep the output as it is.

        - [x] Read the file
        - [ ] Parse dates
          - in UTC
        - [ ] Add --since (after Parse dates)
    script:
      tasks[0].work: {expect: [in UTC, Keep the output as it is., onto=rkflow/test], outputs: {commit: def5678}}
    expect:
      outputs: {branch: rkflow/test, commits: [def5678, abc1234], failed: 0, url: ""}
      never: [proposed]

  - name: a failed task costs only itself and those that need it, and the rest is proposed
    inputs: {tasks: [Parse dates, Add --since (after 1), Add --quiet], pr: true}
    script:
      tasks[0].work: {outputs: {}, error: the tests fail}
      opened: {expect: "Add --quiet, and more"}
    expect:
      error: 2 of 3 tasks are not on rkflow/test
      outputs: {commits: [abc1234], failed: 2, url: "https://example.com/pull/1", checks: passed}

  - name: an empty branch is neither proposed nor a success
    inputs: {tasks: [Parse dates], pr: true}
    script:
      work: {outputs: {commit: ""}}
    expect: {error: nothing on rkflow/test, never: [proposed], outputs: {commits: []}}

  - name: a commander plans a goal, and mends a cycle
    inputs: {goal: Export CSV}
    script:
      planning.plan:
        - data: {tasks: [{title: Write rows, brief: "", needs: [2]}, {title: Add --csv, brief: "", needs: [1]}]}
        - {expect: there is a cycle, data: {tasks: [{title: Write rows, brief: ""}, {title: Add --csv, brief: "", needs: [1]}]}}
      work: {expect: "The goal of all is: Export CSV", outputs: {commit: abc1234}}
    expect:
      outputs: {commits: [abc1234, abc1234]}

  - name: an empty plan is no success
    inputs: {goal: Export CSV}
    script:
      planning.plan: {data: {tasks: []}, reply: It is there already.}
    expect: {error: It is there already.}

  - name: a failed check and a comment each lead to a commit
    inputs: {tasks: [Parse dates], pr: true}
    script:
      checks: [{report: failed, names: [lint], logs: "> unused x"}, {comments: "> Rename it."}, passed]
      looks[1].mend: {expect: unused x, outputs: {commit: def5678}}
      looks[2].mend: {expect: Rename it., outputs: {commit: def5679}}
    expect:
      path: [opened, checks, mend, pushed, checks, mend, pushed, checks, described]
      outputs: {checks: passed}

  - name: checks that go on failing fail the run
    inputs: {tasks: [Parse dates], pr: true, pr_rounds: 1}
    script:
      checks: {report: failed, names: [lint], logs: "> unused x"}
      mend: {outputs: {commit: def5678}}
    expect:
      error: did not finish
      path: [checks, mend, checks, described]
      outputs: {checks: failed}

  - name: a failed check that needs no change is no success
    inputs: {tasks: [Parse dates], pr: true}
    script:
      checks: {report: failed, names: [lint], logs: "> no network"}
      mend: {outputs: {commit: ""}}
    expect: {error: nothing to change, never: [pushed]}

  - name: a comment may need no change
    inputs: {tasks: [Parse dates], pr: true}
    script:
      checks: [{comments: "> Thanks."}, passed]
      mend: {outputs: {commit: ""}}
    expect: {path: [checks, mend, checks, described], never: [pushed]}

  - name: a refused push is not tried twice
    inputs: {tasks: [Parse dates], pr: true}
    script:
      checks: {report: failed, names: [lint], logs: "> unused x"}
      mend: {outputs: {commit: def5678}}
      pushed: {error: it was refused}
    expect: {error: it was refused, never: [described]}

  - name: a closed pull request is left alone
    inputs: {tasks: [Parse dates], pr: true}
    script: {checks: closed}
    expect: {never: [mend, described], outputs: {checks: closed}}

  - name: it takes one source of tasks
    inputs: {tasks: [Parse dates], goal: Export CSV}
    expect: {error: Give one of, never: [queue]}
