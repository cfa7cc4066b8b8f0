description: The part of contest that runs the entries against each other's tests, and has one picked. It is not told whose they are.

inputs:
  task: {}
  test: {}
  test_timeout: {}
  test_files: {type: list}
  start: {}
  entries: {type: list}

agents:
  judge: {use: claude, readonly: true}

approve: {outward: ask, recoverable: allow, otherwise: allow, patience: 10m}

vars:
  failures: [] # for each entry, how many of the others' tests it fails
  facts: []
  left: [] # the indexes of those that fail the fewest

steps:
  - id: codes
    each: inputs.entries
    as: code
    steps:
      - {id: change, name: Measure the entry, checkpoint: true, of: "${{ code.commit }}", since: "${{ inputs.start }}"}
      - id: others
        each: 'filter(inputs.entries, .commit != code.commit and inputs.test != "")'
        as: other
        steps:
          - id: crossed
            name: Run another entry's tests on it
            crosstest: ${{ code.commit }}
            tests: ${{ other.commit }}
            since: ${{ inputs.start }}
            test: eval ${{ inputs.test }}
            test_files: ${{ inputs.test_files }}
            test_timeout: ${{ inputs.test_timeout }}
  - set:
      failures: ${{ map(steps.codes.results, count(.others.results, .crossed.report == "failed")) }}
      facts: |-
        ${{ map(steps.codes.results, let own = inputs.entries[#index].evidence; let tried = filter(.others.results, .crossed.report != "none");
          string(len(.change.files)) + (len(.change.files) == 1 ? " file" : " files") + " changed."
          + (len(tried) == 0 ? "" : " It passes the new tests of " + string(count(tried, .crossed.report == "passed")) + " of " + string(len(tried)) + " others.")
          + (own?.old_tests_pass == false ? " The old tests fail on it, so it has altered what they demand." : "")
          + (own?.new_tests_fail_before == false ? " Its new tests pass without it." : "")) }}
  - set:
      left: ${{ filter(0..len(inputs.entries) - 1, vars.failures[#] == min(vars.failures)) }}

  - id: pick
    ask: judge
    verdict: '${{ len(vars.left) == 1 ? ["approve", "changes"] : concat(map(vars.left, "entry" + string(# + 1)), ["none"]) }}'
    prompt: |
      ${{ len(vars.left) == 1 ? "Review a change to this repository." : "Judge several changes to this repository, each made apart from the others." }} Do not edit anything. The task was:

      ${{ inputs.task }}

      The files here are as they were before. ${{ inputs.test == "" ? "No tests were run." : "The tests pass with each change below." }}

      ${{ vars.left | map("entry" + string(# + 1) + ": `git diff " + inputs.start + " " + inputs.entries[#].commit + "`. " + vars.facts[#] + "\n"
        + steps.codes.results[#].change.summary
        + (steps.codes.results[#].others.results | filter(.crossed.report == "failed") | map("\nAnother's tests on it:\n" + .crossed.output) | join(""))) | join("\n\n") }}

      Read each change and the code around it. Does it do the whole task? Look for bugs, unhandled errors, security
      holes, missing or weakened tests, and changes that the task did not ask for. Do not try to learn who wrote what.
      ${{ len(vars.left) == 1 ? "Ask for changes only if you can name a concrete failure."
        : "Pick the one that you would merge: the correct one, and then the simpler. Say none only if each has a concrete failure." }}

outputs:
  winner: |-
    ${{ steps.pick.verdict == "approve" ? vars.left[0] : hasPrefix(steps.pick.verdict, "entry") ? int(trimPrefix(steps.pick.verdict, "entry")) - 1 : -1 }}
  facts: ${{ vars.facts }}
  reasons: ${{ tail(steps.pick.reply, 15) }}
