# Each case has a whole script of its own: an entry under defaults may go unused, and so would pin less.
defaults:
  inputs: {task: Add a cache}

cases:
  - name: plain values
    inputs: {test: make test}
    script:
      start: base1
      before: ""
      tree: tree1
      build: Added it.
      tests: ok
      stage: " cache.go | 12 +"
      review: "VERDICT: approve"
      commit: abc1234
      announce: {expect: abc1234}
    expect:
      path: [start, before, tree, rounds, build, tests, stage, review, commit, announce]
      never: [keep]
      outputs: {rounds: 1, commit: abc1234}

  - name: maps, under full paths
    inputs: {test: make test}
    script:
      work.start: {stdout: base1, exit_code: 0}
      work.before: {stdout: "", exit_code: 0}
      work.tree: {stdout: tree1, exit_code: 0}
      work.rounds[1].build: {expect: Add a cache, reply: Added it.}
      work.rounds[1].tests: {exit_code: 1, output: FAIL TestEvict}
      work.rounds[2].build: {expect: FAIL TestEvict, reply: Mended eviction.}
      work.rounds[2].review: {expect: [cache.go, Mended eviction.], reply: "It has no lock.\nVERDICT: changes"}
      work.rounds[3].build: {expect: It has no lock., reply: Locked it.}
      work.rounds[3].review: {reply: "VERDICT: approve"}
      work.rounds.tests: {stdout: ok, exit_code: 0}
      work.rounds.stage: {stdout: " cache.go | 12 +", exit_code: 0}
      work.commit: {stdout: abc1234, exit_code: 0}
      announce: {expect: abc1234}
    expect:
      path: [build, tests, build, tests, stage, review, build, tests, stage, review, commit]
      outputs: {rounds: 3, commit: abc1234}

  - name: uncommitted work is included
    script:
      start: base1
      before: {stdout: "?? notes.txt"}
      keep: {expect: notes.txt, answer: include}
      tree: tree1
      build: Added it.
      stage: " cache.go | 12 +"
      review: "VERDICT: approve"
      commit: abc1234
      announce: ""
    expect:
      path: [before, keep, tree, build, commit]
      never: [tests]
      outputs: {commit: abc1234}

  - name: uncommitted work stops the run
    script: {start: base1, before: " M main.go", keep: stop}
    expect: {error: Commit or stash, never: [tree, build, commit, announce]}

  - name: a person grants a round, and then stops
    inputs: {rounds: 1}
    script:
      start: base1
      before: ""
      tree: tree1
      build: [Added it., Tried again.]
      stage: [" cache.go | 12 +", " cache.go | 14 +"]
      review: ["VERDICT: changes", "VERDICT: changes"]
      rounds: [more 1, {answer: stop}]
    expect: {error: did not finish in 2 rounds, never: [commit, announce]}

  - name: there is no repository
    script:
      start: {exit_code: 128}
    expect: {status: failed, never: [before, build]}

  - name: the commit fails
    script:
      start: base1
      before: ""
      tree: tree1
      build: Added it.
      stage: " cache.go | 12 +"
      review: "VERDICT: approve"
      commit: {exit_code: 1, output: the hook refused}
    expect: {error: the hook refused, path: [review, commit], never: [announce]}
