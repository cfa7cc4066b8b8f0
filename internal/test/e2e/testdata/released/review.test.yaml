defaults:
  inputs: {task: Add rate limiting}
  script:
    start: base1
    before: ""
    tree: tree1
    build: Added a limiter.
    stage: " limit.go | 20 +"
    review: "VERDICT: approve"
    commit: abc1234

cases:
  - name: failing tests and findings go back to the builder
    inputs: {test: go test ./...}
    script:
      build:
        - {expect: Add rate limiting}
        - {expect: FAIL TestBurst, reply: Mended the burst.}
        - {expect: The lock is never released.}
      tests: [{exit_code: 1, output: FAIL TestBurst}, ok, ok]
      review:
        - {expect: [git diff --cached base1, limit.go, Mended the burst.], reply: "The lock is never released.\nVERDICT: changes"}
        - "VERDICT: approve"
    expect:
      path: [build, tests, build, tests, review, build, tests, review, commit]
      outputs: {rounds: 3, commit: abc1234}

  - name: uncommitted work is left alone
    script:
      before: "?? notes.txt"
      keep: {expect: notes.txt, answer: stop}
    expect: {error: Commit or stash, never: [tree, build]}

  - name: when the rounds run out a person sees each, and can grant more
    inputs: {rounds: 1}
    script:
      review: ["Too slow.\nVERDICT: changes", "Still slow.\nVERDICT: changes"]
      rounds:
        - {expect: "round 1: changes: Too slow.", answer: more 1}
        - {expect: "round 2: changes: Still slow.", answer: stop}
    expect: {error: did not finish in 2 rounds, never: [commit]}

  - name: a review with no verdict is no approval
    script:
      review: [Looks fine., {expect: could not be used, reply: Really fine.}]
    expect: {error: asked twice, never: [commit]}

  - name: the builder dies
    script:
      build: {fault: death}
    expect: {error: builder died, never: [review, commit]}
