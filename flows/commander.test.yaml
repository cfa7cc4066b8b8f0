defaults:
  inputs: {goal: Export to CSV}
  script:
    before: ""
    plan:
      expect: Export to CSV
      data: {tasks: [{title: Add the writer, brief: Quote commas.}, {title: Add the flag, brief: Call it --csv.}]}
    start: base1
    tree: tree1
    build: Built.
    stage: " csv.go | 30 +"
    review: "VERDICT: approve"
    judge: "VERDICT: commit"
    tasks[0].commit: aaa1111
    tasks[1].commit: bbb2222

cases:
  - name: each task is built, tested, reviewed, judged and committed
    inputs: {test: make test}
    script:
      tasks[0].build:
        - {expect: [Add the writer, Quote commas.]}
        - {expect: FAIL TestQuote}
        - {expect: [Escape them., Quotes are lost.]}
      tasks[0].tests: [{exit_code: 2, output: FAIL TestQuote}, ok, ok]
      tasks[0].review: ["Quotes are lost.\nVERDICT: changes", "VERDICT: approve"]
      tasks[0].judge: [{expect: Quotes are lost., reply: "Escape them.\nVERDICT: fix"}, "VERDICT: commit"]
      tasks[1].build: {expect: Call it --csv.}
      tasks[1].tests: ok
    expect:
      path: [build, build, review, judge, build, review, judge, commit, build, review, judge, commit]
      outputs: {tasks: [Add the writer, Add the flag], commits: [aaa1111, bbb2222]}

  - name: a commit needs both the reviewer and the commander
    inputs: {rounds: 2}
    script:
      review: ["VERDICT: changes", "VERDICT: approve"]
      judge: ["VERDICT: commit", "VERDICT: fix"]
      rounds: stop
    expect: {error: did not finish in 2 rounds, never: [commit]}

  - name: a person has a critical finding fixed, and accepts another
    script:
      tasks[0].review: ["It overwrites the input.\nVERDICT: critical", "VERDICT: approve"]
      tasks[0].person: {expect: It overwrites the input., answer: fix, note: Write a new file.}
      tasks[0].judge: [{expect: Write a new file., reply: "VERDICT: fix"}, "VERDICT: commit"]
      tasks[1].review: "VERDICT: critical"
      tasks[1].person: accept
    expect: {outputs: {commits: [aaa1111, bbb2222]}, never: ["tasks[1].judge"]}

  - name: a person stops at a critical finding
    script:
      tasks[1].review: "VERDICT: critical"
      person: stop
    expect: {error: critical finding, outputs: {commits: [aaa1111]}}

  - name: uncommitted work is left alone
    script:
      before: " M main.go"
      keep: {expect: main.go, answer: stop}
    expect: {error: Commit or stash, never: [plan, tree], outputs: {tasks: []}}

  - name: or is included, and asked about once
    script: {before: " M main.go", keep: include}
    expect: {path: [keep, commit, commit]}

  - name: an empty plan is no success
    script:
      plan: {data: {tasks: []}, reply: It exists already.}
    expect: {error: It exists already., never: [build]}

  - name: a task that needs no change is reported, and the rest go on
    script:
      tasks[0].commit: {commit: ""}
      tasks[0].account: {expect: No change was needed}
    expect: {outputs: {commits: [bbb2222], unchanged: [Add the writer]}}

  - name: a test command that is not found costs no plan
    inputs: {test: pytset}
    script:
      first_run: {exit_code: 127, output: "script: line 1: pytset: command not found"}
    expect: {error: pytset is not found, never: [plan]}
