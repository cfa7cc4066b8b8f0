version: "2"

run:
  build-tags: [faults, agents, release]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: none
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gochecknoinits # the binary starts on every agent hook
    - govet
    - ineffassign
    - misspell
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused

  exclusions:
    presets: [std-error-handling]

  settings:
    misspell:
      ignore-rules: [misspelt]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Messages may start with a name (ST1005); the QF checks are matters of taste.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, -QF*]
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming

    # Imports point down this list, never up:
    #
    #   cmd, internal, flows, steps, internal/workspace, workflow/engine, workflow, mux/fleet, mux/agent, mux,
    #   mux/internal/pane, mux/internal/turn, mux/program, mux/internal/programs, mux/approve, mux/screen, mux/tmux, internal/desk, state, internal/host
    #
    # Each rule names the files that lie below a package. A final $ means "without its sub-packages".
    depguard:
      rules:
        bbolt:
          list-mode: lax
          files: ["!$test", "!${base-path}/state/**"]
          deny:
            - {pkg: go.etcd.io/bbolt, desc: only the state package opens bbolt}
        rigs:
          list-mode: lax
          files: ["!$test", "!${base-path}/internal/test/testrig/**", "!${base-path}/internal/test/agenttest/**"]
          deny:
            - {pkg: github.com/rkflow/rkflow/internal/test/testrig, desc: the test rigs stay out of the product}
        below-internal:
          list-mode: lax
          files: ["!$test", "${base-path}/{flows,steps,workflow,mux,state,internal/host}/**"]
          allow: [github.com/rkflow/rkflow/internal/host, github.com/rkflow/rkflow/internal/desk, github.com/rkflow/rkflow/internal/workspace,
            github.com/rkflow/rkflow/internal/review, github.com/rkflow/rkflow/internal/findings, github.com/rkflow/rkflow/internal/text,
            github.com/rkflow/rkflow/internal/usage, github.com/rkflow/rkflow/internal/plan,
            github.com/rkflow/rkflow/internal/undo]
          deny: [{pkg: github.com/rkflow/rkflow/internal, desc: imports point down}]
        below-flows:
          list-mode: lax
          files: ["!$test", "${base-path}/{steps,workflow,mux,state,internal/host}/**"]
          deny: [{pkg: github.com/rkflow/rkflow/flows, desc: imports point down}]
        below-steps:
          list-mode: lax
          files: ["!$test", "${base-path}/{workflow,mux,state,internal/host}/**"]
          deny: [{pkg: github.com/rkflow/rkflow/steps, desc: imports point down}]
        below-engine:
          list-mode: lax
          files: ["!$test", "${base-path}/workflow/**", "!${base-path}/workflow/engine/**"]
          deny: [{pkg: github.com/rkflow/rkflow/workflow/engine, desc: imports point down}]
        below-workflow:
          list-mode: lax
          files: ["!$test", "${base-path}/{mux,state,internal/host}/**"]
          deny: [{pkg: github.com/rkflow/rkflow/workflow, desc: imports point down}]
        below-fleet:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/**", "!${base-path}/mux/fleet/**"]
          deny: [{pkg: github.com/rkflow/rkflow/mux/fleet, desc: imports point down}]
        below-agent:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/**", "!${base-path}/mux/{fleet,agent}/**"]
          deny: [{pkg: github.com/rkflow/rkflow/mux/agent, desc: imports point down}]
        below-verbs:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/{program,internal,approve,screen,tmux}/**"]
          deny: [{pkg: github.com/rkflow/rkflow/mux$, desc: imports point down}]
        below-turn:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/{program,internal/programs,approve,screen,tmux}/**"]
          deny:
            - {pkg: github.com/rkflow/rkflow/mux/internal/turn, desc: imports point down}
            - {pkg: github.com/rkflow/rkflow/mux/internal/pane, desc: imports point down}
        below-program:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/{internal/programs,approve,screen,tmux}/**", "${base-path}/mux/internal/*.go"]
          deny: [{pkg: github.com/rkflow/rkflow/mux/program, desc: imports point down}]
        below-programs:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/{approve,screen,tmux}/**", "${base-path}/mux/internal/*.go"]
          deny: [{pkg: github.com/rkflow/rkflow/mux/internal/programs, desc: imports point down}]
        programs-is-pure:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/internal/programs/*.go", "${base-path}/mux/internal/programs/{defuse,lazy}/**"]
          deny:
            - {pkg: os, desc: the programs package does no I/O}
            - {pkg: io, desc: the programs package does no I/O}
            - {pkg: github.com/rkflow/rkflow/mux/tmux, desc: the programs package does no I/O}
            - {pkg: github.com/rkflow/rkflow/internal/host, desc: the programs package does no I/O}
        below-approve:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/{screen,tmux}/**"]
          deny: [{pkg: github.com/rkflow/rkflow/mux/approve, desc: imports point down}]
        below-screen:
          list-mode: lax
          files: ["!$test", "${base-path}/mux/tmux/**"]
          deny: [{pkg: github.com/rkflow/rkflow/mux/screen, desc: imports point down}]
        below-mux:
          list-mode: lax
          files: ["!$test", "${base-path}/{state,internal/host}/**"]
          deny: [{pkg: github.com/rkflow/rkflow/mux, desc: imports point down}]
        below-state:
          list-mode: lax
          files: ["!$test", "${base-path}/internal/host/**"]
          deny: [{pkg: github.com/rkflow/rkflow/state, desc: imports point down}]
        engine-knows-no-tmux:
          list-mode: lax
          files: ["!$test", "${base-path}/workflow/**"]
          deny: [{pkg: github.com/rkflow/rkflow/mux/tmux, desc: the language and the engine know no tmux}]
