# `rkflow test NAME` runs these cases. A script says what each step gets back.
defaults:
  inputs: {task: Add a --quiet flag}

cases:
  - name: a failure goes back to the builder
    script:
      build: # a list answers in turn; expect is a text that the prompt must hold
        - {expect: Add a --quiet flag, reply: Done.}
        - {expect: TestQuiet failed, reply: Fixed.}
      tests:
        - {exit_code: 1, output: TestQuiet failed}
        - ok
    expect:
      path: [build, tests, build, tests]
      outputs: {rounds: 2}
