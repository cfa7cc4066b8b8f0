description: The part of ship in which a commander turns a goal into tasks.

inputs:
  goal: {}
  test: {}
  test_timeout: {}

agents:
  commander: {use: '${{ "claude" }}', readonly: true} # not a plain name, which a run with no goal would need on its PATH too

approve: {outward: ask, recoverable: allow, otherwise: allow, patience: 10m}

vars:
  fault: "" # what is wrong with the last plan

steps:
  - id: first_run
    name: Run the tests first
    if: inputs.test != ""
    baseline: (eval ${{ inputs.test }})
    task: ${{ inputs.goal }}
    timeout: ${{ inputs.test_timeout }}
    stall: ${{ inputs.test_timeout }}
  - id: planning
    max: 3
    until: steps.sound.ok
    exhausted: defer
    loop:
      - id: plan
        ask: commander
        prompt: |
          ${{ vars.fault == "" ? "" : "That plan cannot be used, as " + vars.fault + ". Give it again." }}
          You lead a team of builders, and write no code yourself. The goal is:

          ${{ inputs.goal }}

          ${{ steps.first_run.notice }}
          Read the repository, then split the goal into as few tasks as make sense. Each becomes one
          commit, so it must change files and leave the tests passing. The title is the commit's subject.
          The brief tells a builder who has not seen this what to change and how to tell that it is done.
          Tasks are built side by side. In needs, give the numbers, from 1, of those that must be there
          before a task can start. If there is nothing to do, give no tasks and say why.
        schema:
          type: object
          required: [tasks]
          properties:
            tasks:
              type: array
              items:
                type: object
                required: [title, brief]
                properties:
                  title: {type: string, minLength: 1}
                  brief: {type: string}
                  needs: {type: array, items: {type: integer}}
      - if: len(steps.plan.data.tasks) == 0
        fail: "The commander planned no tasks: ${{ steps.plan.reply }}"
      - {id: sound, name: Check the plan, plan: "", tasks: "${{ steps.plan.data.tasks }}", check: false}
      - set: {fault: "${{ steps.sound.error }}"}

outputs:
  tasks: ${{ steps.plan.data?.tasks ?? [] }}
