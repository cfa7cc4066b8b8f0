# Each case has a whole script of its own: an entry under defaults may go unused, and so would pin less.
cases:
  - name: plain values
    script:
      from: base1
      to: tree1
      stat: " page.go | 5 +"
      review: {expect: [page.go, Page the results], data: {findings: []}}
    expect:
      path: [from, to, stat, review, review, review]
      outputs: {verdict: approve, findings: []}

  - name: maps, under full paths
    script: &minor
      gate.from: {stdout: base1, exit_code: 0}
      gate.to: {stdout: tree1, exit_code: 0}
      gate.stat: {stdout: " page.go | 5 +", exit_code: 0}
      gate.reviews.review: {data: {findings: []}}
      gate.reviews[1].review: {data: {findings: [{severity: minor, file: page.go, line: 2, problem: No test., fix: Add one.}]}}
    expect:
      outputs:
        verdict: approve
        findings: [{severity: minor, file: page.go, line: 2, problem: No test., fix: Add one., reviewer: design}]
      outputs_contain: {report: No test.}

  - name: a finding fails the run
    inputs: {fail_on: minor}
    script: *minor
    expect: {error: asks for changes}

  - name: nothing has changed
    script: {from: base1, to: tree1, stat: {stdout: ""}}
    expect: {error: Nothing has changed, never: [review]}

  - name: the base is unknown
    script:
      from: {exit_code: 128}
    expect: {status: failed, never: [to, stat, review]}
