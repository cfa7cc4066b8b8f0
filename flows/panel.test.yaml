defaults:
  script:
    from: base1
    to: tree1
    stat: " db.go | 9 +"
    review: {data: {findings: []}}

cases: # the items are correctness, design and security
  - name: no findings
    inputs: {intent: Speed up the search}
    script:
      review: {expect: [git diff base1 tree1, db.go, Speed up the search], data: {findings: []}}
    expect:
      outputs: {verdict: approve, findings: [], report: "# Review: approve\n\nNo findings.\n"}

  - name: findings are merged, gravest first, and fail the run
    script:
      reviews[1].review: &minor
        expect: Your focus is design
        data: {findings: [{severity: minor, file: db.go, line: 3, problem: No test., fix: Add one.}]}
      reviews[2].review:
        expect: Your focus is security
        data: {findings: [{severity: critical, file: db.go, line: 7, problem: SQL injection., fix: Bind the name.}]}
    expect:
      error: asks for changes
      outputs:
        verdict: changes
        findings:
          - {severity: critical, file: db.go, line: 7, problem: SQL injection., fix: Bind the name., reviewer: security}
          - {severity: minor, file: db.go, line: 3, problem: No test., fix: Add one., reviewer: design}
        report: |
          # Review: changes

          - **critical** `db.go:7` (security): SQL injection.
            Fix: Bind the name.
          - **minor** `db.go:3` (design): No test.
            Fix: Add one.

  - name: a minor finding is reported, and passes
    script: {"reviews[1].review": *minor}
    expect: {outputs: {verdict: approve}, outputs_contain: {report: No test.}}

  - name: unless fail_on says otherwise
    inputs: {fail_on: minor}
    script: {"reviews[1].review": *minor}
    expect: {status: failed, outputs: {verdict: changes}}

  - name: the same finding from three reviewers is one
    script:
      review: {data: {findings: [{severity: major, file: db.go, line: 7, problem: SQL injection., fix: Bind the name.}]}}
    expect:
      error: asks for changes
      outputs:
        report: |
          # Review: changes

          - **major** `db.go:7` (correctness, design, security): SQL injection.
            Fix: Bind the name.

  - name: a reviewer that fails gives no verdict, and the others' findings are kept
    inputs: {sarif: out.sarif}
    script:
      reviews[1].review: *minor
      reviews[2].review: {error: overloaded}
    expect:
      error: [security, overloaded]
      path: [panel_sarif]
      outputs:
        verdict: none
        findings: [{severity: minor, file: db.go, line: 3, problem: No test., fix: Add one., reviewer: design}]
      outputs_contain: {report: ["# Review: none", No test., security, overloaded]}

  - name: an example of a clean result is not taken for the answer
    script:
      reviews[2].review:
        - data: &injection {findings: [{severity: critical, file: db.go, line: 7, problem: SQL injection., fix: Bind the name.}]}
          reply: 'A clean result would be {"findings": []}.'
        - {expect: 2 different answers, data: *injection}
    expect: {error: asks for changes, outputs: {verdict: changes}}

  - name: another branch is read through git
    inputs: {head: topic}
    script:
      panel_head: {expect: topic, commit: tip1}
      review: {expect: [git diff base1 tip1, "git show tip1:path"], data: {findings: []}}
    expect: {never: [to], outputs: {verdict: approve}}

  - name: an empty change is not approved
    script: {stat: ""}
    expect: {error: Nothing has changed, never: [review], outputs: {verdict: none}}

  - name: a misspelt fail_on
    inputs: {fail_on: mayor}
    expect: {error: 'not "mayor"', never: [from]}
