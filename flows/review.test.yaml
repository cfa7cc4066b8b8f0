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
        - {expect: [git diff base1, limit.go, Mended the burst.], reply: "The lock is never released.\nVERDICT: changes"}
        - "VERDICT: approve"
    expect:
      path: [build, tests, build, tests, review, build, tests, review, commit]
      outputs: {rounds: 3, commit: abc1234}

  - name: uncommitted work is left alone
    script:
      before: "?? notes.txt"
      keep: {expect: notes.txt, answer: stop}
    expect: {error: Commit or stash, never: [tree, build]}

  - name: or is included, with a note for both agents
    script:
      before: "?? notes.txt"
      keep: {answer: include, note: The notes are the design.}
      build: {expect: The notes are the design.}
      review: {expect: The notes are the design., reply: "VERDICT: approve"}

  - name: when the rounds run out a person sees each, and can grant more
    inputs: {rounds: 1}
    script:
      review: ["Too slow.\nVERDICT: changes", "Still slow.\nVERDICT: changes"]
      rounds:
        - {expect: "round 1: changes: Too slow.", answer: more 1}
        - {expect: "round 2: changes: Still slow.", answer: stop}
    expect: {error: did not finish in 2 rounds, never: [commit]}

  - name: a hook's rejection goes to the builder, and the fix is reviewed
    script:
      build: ["Added.\nSUBJECT: Limit each client", {expect: lint says no}]
      commit: [{rejection: lint says no}, {expect: "Limit each client\n\nAdd rate limiting", commit: def5678}]
    expect:
      path: [build, review, commit, build, review, commit]
      outputs: {rounds: 2, commit: def5678}

  - name: a judge hears a person's note on a critical finding
    inputs: {judge: claude}
    script:
      review: ["It leaks keys.\nVERDICT: critical", "VERDICT: approve"]
      person: {answer: fix, note: Hash them.}
      judge: [{expect: Hash them., reply: "VERDICT: fix"}, "VERDICT: commit"]
    expect: {outputs: {rounds: 2}}

  - name: a person stops at a critical finding
    inputs: {judge: claude}
    script: {review: "VERDICT: critical", person: stop}
    expect: {error: critical finding, never: [commit]}

  - name: a review with no verdict is no approval
    script:
      review: [Looks fine., {expect: could not be used, reply: Really fine.}]
    expect: {error: asked twice, never: [commit]}

  - name: the builder dies
    script:
      build: {fault: death}
    expect: {error: builder died, never: [review, commit]}

  - name: tests that fail from the start are no error, and both agents are told
    inputs: {test: make test}
    script:
      first_run: {exit_code: 2, output: FAIL TestBurst}
      build: {expect: [already failed, FAIL TestBurst]}
      tests: ok
      review: {expect: [already failed, FAIL TestBurst, pass now], reply: "VERDICT: approve"}
    expect: {outputs: {rounds: 1}}

  - name: a test command that is not found costs no turn
    inputs: {test: pytset -q}
    script:
      first_run: {exit_code: 127, output: "script: line 1: pytset: command not found"}
    expect: {error: pytset is not found, never: [build]}

  - name: the builder disputes a finding, and a minor one is only listed
    script:
      build: [Added., {expect: "F1 (major, open) limit.go:7", reply: "F1: disputed, because the caller holds the lock."}]
      review:
        - "FINDING major limit.go:7: Two calls at once lose a count.\nVERDICT: changes"
        - expect: ["F1 (major, disputed)", the caller holds the lock, Since your last look]
          reply: "F1: accepted\n\nFINDING minor limit.go:2: The name is vague.\n\nVERDICT: changes"
      account: {expect: ["F1 (major, accepted by reviewer)", "F2 (minor, open) limit.go:2", No tests were run]}
    expect: {outputs: {rounds: 2, commit: abc1234}}

  - name: an approval that names a major finding is none
    script:
      review: ["FINDING major limit.go:7: It panics on nil.\nVERDICT: approve", "VERDICT: approve"]
    expect: {path: [review, review, commit], outputs_contain: {findings: '"state":"fixed"'}}

  - name: the reviewer has to rule on old tests that fail
    inputs: {test: make test}
    script:
      tests: ok
      test_evidence: {evidence: {old_tests_pass: false}, text: FAIL TestOld, concern: The old tests fail.}
      review: {expect: [FAIL TestOld, "F1 (major, open): The old tests fail."], reply: "VERDICT: approve"}
    expect: {outputs_contain: {findings: '"state":"accepted"', evidence: '"old_tests_pass":false'}}

  - name: the builder's question goes to a person, and the answer to both agents
    inputs: {test: make test}
    script:
      build: ["QUESTION: By user, or by address?", {expect: By address.}]
      unblock: {expect: "By user, or by address?", answer: By address.}
      tests: ok
      review: {expect: By address., reply: "VERDICT: approve"}
    expect: {path: [build, unblock, build, tests, review, commit]}

  - name: a person gives a blocked builder up
    script: {build: "BLOCKED: The tests contradict each other.", unblock: stop}
    expect: {error: contradict, never: [review]}

  - name: a stuck loop gets one new conversation, then a person, whose note both agents hear
    script:
      build: [Added., {expect: [Add rate limiting, An earlier try got stuck, "F1 (major, open)"]}, {expect: Use the cache}]
      review: ["Too slow.\nVERDICT: changes", "Too slow.\nVERDICT: changes", {expect: Use the cache, reply: "VERDICT: approve"}]
      headway: [{fresh: true}, {stuck: no file changed}]
      rounds: {expect: "is stuck: no file changed", answer: more 1, note: Use the cache}
    expect: {outputs: {rounds: 3}}

  - name: a person accepts the work, and the commit says so
    inputs: {rounds: 1}
    script:
      review: "Too slow.\nVERDICT: changes"
      rounds: {answer: accept, note: Fast enough., by: ada}
      accepted_commit: {expect: ["Accepted-by: ada", "Overrides: F1 Too slow.", "Note: Fast enough."], commit: def5678}
    expect: {outputs: {commit: def5678}, outputs_contain: {findings: '"accepted_by":"ada"'}, never: [back_to_best]}

  - name: the last round broke the tests, and a person takes the one before
    inputs: {rounds: 2, test: make test}
    script:
      stage: {commit: good1}
      tests: [ok, {exit_code: 1}]
      review: "Too slow.\nVERDICT: changes"
      rounds: {expect: [go back to round 1, its tests do not pass], answer: best}
      back_to_best: {expect: good1}
    expect: {path: [back_to_best, accepted_commit]}

  - name: a conflict on the branch goes to the builder, and the reviewer sees what that changes
    inputs: {onto: topic, setup: make deps}
    script:
      set_up: {expect: make deps}
      build: [Done., {expect: It conflicts., reply: Merged.}]
      review: ["VERDICT: approve", {expect: [git diff tip checkpoint, git diff marked checkpoint], reply: "VERDICT: approve"}]
      commit: [{commit: "", rejection: It conflicts., base: tip, work: marked}, abc1234]
    expect:
      outputs: {rounds: 2, commit: abc1234}
      path: [commit, set_up, commit]

  - name: work that is deferred stays on its branch, and nobody is asked
    inputs: {exhausted: defer, rounds: 1}
    script:
      review: "VERDICT: changes"
    expect: {error: did not finish, path: [review, shelved]}
