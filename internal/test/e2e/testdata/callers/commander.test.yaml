# Each case has a whole script of its own: an entry under defaults may go unused, and so would pin less.
defaults:
  inputs: {goal: Import from JSON}

cases:
  - name: plain values
    inputs: {test: make test}
    script:
      before: ""
      plan: {data: {tasks: [{title: Parse, brief: Read it.}, {title: Store, brief: Keep it.}]}}
      start: base1
      tree: tree1
      build: Built.
      tests: ok
      stage: " json.go | 8 +"
      review: "VERDICT: approve"
      judge: "VERDICT: commit"
      tasks[0].commit: aaa1111
      tasks[1].commit: bbb2222
    expect:
      path: [before, plan,
        start, tree, build, tests, stage, review, judge, commit,
        start, tree, build, tests, stage, review, judge, commit]
      never: [keep, person]
      outputs: {tasks: [Parse, Store], commits: [aaa1111, bbb2222]}

  - name: maps, under full paths
    inputs: {test: make test}
    script:
      work.before: {stdout: "?? notes.txt", exit_code: 0}
      work.keep: {expect: notes.txt, answer: include}
      work.plan: {expect: Import from JSON, data: {tasks: [{title: Parse, brief: Read it.}]}}
      work.tasks[0].start: {stdout: base1, exit_code: 0}
      work.tasks[0].tree: {stdout: tree1, exit_code: 0}
      work.tasks[0].rounds.build: [{expect: Read it.}, {expect: FAIL TestParse}]
      work.tasks[0].rounds.tests: [{exit_code: 1, output: FAIL TestParse}, {exit_code: 0}]
      work.tasks[0].rounds[2].stage: {stdout: " json.go | 8 +", exit_code: 0}
      work.tasks[0].rounds[2].review: {expect: json.go, reply: "It drops rows.\nVERDICT: critical"}
      work.tasks[0].rounds[2].person: {expect: It drops rows., answer: accept}
      work.tasks[0].commit: {stdout: aaa1111, exit_code: 0}
    expect:
      path: [keep, build, tests, build, tests, stage, review, person, commit]
      never: [judge]
      outputs: {tasks: [Parse], commits: [aaa1111]}

  - name: uncommitted work stops the run
    script: {before: " M main.go", keep: stop}
    expect: {error: Commit or stash, never: [plan, tree]}

  - name: the rounds run out
    inputs: {rounds: 1}
    script:
      before: ""
      plan: {data: {tasks: [{title: Parse, brief: Read it.}]}}
      start: base1
      tree: tree1
      build: Built.
      stage: " json.go | 8 +"
      review: "VERDICT: approve"
      judge: "VERDICT: fix"
      rounds: stop
    expect: {error: did not finish, never: [commit]}

  - name: the commit fails
    script:
      before: ""
      plan: {data: {tasks: [{title: Parse, brief: Read it.}, {title: Store, brief: Keep it.}]}}
      start: base1
      tree: tree1
      build: Built.
      stage: " json.go | 8 +"
      review: "VERDICT: approve"
      judge: "VERDICT: commit"
      commit: {exit_code: 1, output: the hook refused}
    expect: {error: the hook refused, never: ["tasks[1].build"]}
