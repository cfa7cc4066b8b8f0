defaults:
  inputs: {task: Parse dates, test: make test}
  script:
    entries[0].work: {branch: by-claude, outputs: {commit: bbb, rounds: 1, evidence: {}}}
    entries[1].work: {branch: by-codex, outputs: {commit: aaa, rounds: 2, evidence: {old_tests_pass: false}}}

cases:
  - name: the judge picks among those that pass each other's tests
    script:
      pick: {expect: ["entry1: `git diff checkpoint aaa`", The old tests fail on it, "entry2: "], reply: "VERDICT: entry2"}
    expect:
      outputs: {branch: by-claude, program: claude}

  - name: one that fails the other's tests is out, and the survivor is reviewed
    script:
      codes[1].crossed: failed
      pick: {expect: Review a change, reply: "VERDICT: approve"}
    expect:
      outputs: {branch: by-codex}

  - name: a lone survivor can be turned down
    script:
      entries[1].work: {outputs: {}, error: the tests fail}
      pick: "VERDICT: changes"
    expect: {error: accepted no entry, never: [crossed], outputs: {branch: ""}}

  - name: no entry passes
    script:
      work: {outputs: {}, error: the tests fail}
    expect: {error: No entry has passed, never: [pick]}

  - name: nobody enters
    inputs: {programs: []}
    expect: {error: no programs}
