# `make release` builds a snapshot into dist/.
version: 2
project_name: rkflow

before:
  hooks:
    - make extras

builds:
  - main: ./cmd/rkflow
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [urfave_cli_no_docs]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files:
      - LICENSE
      - README.md
      - docs
      - {src: bin/extras/rkflow.1.gz, dst: man, strip_parent: true}
      - {src: "bin/extras/rkflow.*sh", dst: completions, strip_parent: true}

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Run YAML flows over coding agents in tmux panes
    maintainer: The rkflow authors
    license: MIT
    section: devel
    overrides:
      deb:
        dependencies: ["tmux (>= 3.3a)", "git (>= 1:2.31)"]
      rpm:
        dependencies: ["tmux >= 3.3a", "git-core >= 2.31"]
    contents:
      - {src: bin/extras/rkflow.1.gz, dst: /usr/share/man/man1/rkflow.1.gz, file_info: &readable {mode: 0644}}
      - {src: bin/extras/rkflow.bash, dst: /usr/share/bash-completion/completions/rkflow, file_info: *readable}
      - {src: bin/extras/rkflow.fish, dst: /usr/share/fish/vendor_completions.d/rkflow.fish, file_info: *readable}
      - {src: bin/extras/rkflow.zsh, dst: /usr/share/zsh/vendor-completions/_rkflow, file_info: *readable, packager: deb}
      - {src: bin/extras/rkflow.zsh, dst: /usr/share/zsh/site-functions/_rkflow, file_info: *readable, packager: rpm}
      - {src: LICENSE, dst: /usr/share/doc/rkflow/copyright, file_info: *readable}

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"
