GOLANGCI_VERSION := v2.12.2
GOLANGCI ?= .tools/$(GOLANGCI_VERSION)/golangci-lint

# Flags for go test, such as TESTFLAGS='-run Resume -v'.
TESTFLAGS ?=
# The slowest package starts first.
PACKAGES ?= ./internal/test/e2e ./...

# Where test-agents keeps the agent programs.
RKFLOW_TEST_AGENTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rkflow-test-agents

# One binary, with crash points, serves the tests of every package.
TEST_BIN := bin/faults/rkflow
GO_TEST := RKFLOW_TEST_BIN="$(CURDIR)/$(TEST_BIN)" go test -count=1

# rkflow starts on every agent hook. The C library and urfave/cli's Markdown parser would slow that.
export CGO_ENABLED := 0
TAGS := urfave_cli_no_docs

.PHONY: build demo install test race test-agents agents test-bin lint cross needs

build:
	go build -tags $(TAGS) -o bin/rkflow ./cmd/rkflow

demo: needs build
	bin/rkflow demo

install:
	go install -tags $(TAGS) ./cmd/rkflow

# The tests start tens of thousands of short processes, which are cheaper with their files in memory and one core each.
# -short takes one variant of a check, unless -run names tests. FULL=1 turns all three off.
ifneq ($(FULL),1)
QUICK_ENV = RKFLOW_TEST_ROOT="$(shell scripts/test-root)" RKFLOW_TEST_CORES=1
QUICK_FLAGS = $(if $(findstring -run,$(TESTFLAGS)),,-short)
endif

# Most tests wait on other processes, so more of them run at once than there are cores.
test: needs test-bin
	@scripts/need make node npm python3 gh
	$(QUICK_ENV) $(GO_TEST) -tags faults -vet=off -p 3 -parallel 12 -timeout 40m $(QUICK_FLAGS) $(TESTFLAGS) $(PACKAGES)

# The tests again, with the race detector in them and in the binary. It needs a C compiler.
# Reports go to files, since many of the processes are detached or killed.
race:
	rm -f bin/race/report.*
	GOFLAGS=-race GORACE='log_path=$(CURDIR)/bin/race/report atexit_sleep_ms=0' $(MAKE) test FULL=1 CGO_ENABLED=1 TEST_BIN=bin/race/rkflow; \
		status=$$?; ! cat bin/race/report.* 2>/dev/null && exit $$status

agents:
	@scripts/install-agents "$(RKFLOW_TEST_AGENTS)"

# go test builds out here, and runs each test binary through scripts/offline.
test-agents: needs test-bin
	@[ "$$(uname)" != Linux ] || scripts/need ip unshare node bwrap socat
	@scripts/offline true
	@$(MAKE) -s agents
	RKFLOW_TEST_AGENTS="$(RKFLOW_TEST_AGENTS)" \
		$(GO_TEST) -tags faults,agents -parallel 3 -timeout 60m -exec "'$(CURDIR)/scripts/offline'" $(TESTFLAGS) ./internal/test/agenttest/... $(TESTARGS)

test-bin:
	go build -tags faults,$(TAGS) -o $(TEST_BIN) ./cmd/rkflow

# golangci-lint sees the files with the build tags; go vet also sees those without.
lint: $(GOLANGCI)
	@files=$$("$$(go env GOROOT)/bin/gofmt" -l .) && [ -z "$$files" ] || { echo "Run gofmt -w on:" $$files >&2; exit 1; }
	go vet ./...
	$(GOLANGCI) run ./...

# Nothing runs these builds, so they are not optimised.
cross:
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' ./...
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' ./...

needs:
	@scripts/need tmux git

.tools/%/golangci-lint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

# The commit of the last release.
RELEASED := 3e4c8cf405a17283d66cb7f8445b41bc7af05082
RELEASED_DIR := .tools/released-$(RELEASED)
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := .tools/apidiff-$(APIDIFF_VERSION)/apidiff
MODULE := github.com/rkflow/rkflow

# Holds this tree to the last release: its exported Go, and the runs that it leaves.
.PHONY: test-release test-api test-upgrade
test-release:
	@if git cat-file -e '$(RELEASED)^{commit}' 2>/dev/null; then $(MAKE) -k test-api test-upgrade; \
		else echo "Skipped: the release's commit, $(RELEASED), is not here. It takes a clone with full history."; fi

test-api: $(APIDIFF) $(RELEASED_DIR)/api $(RELEASED_DIR)/api-program
	@changes=$$(scripts/api-changes $(APIDIFF) $(RELEASED_DIR) $(MODULE)) || exit 1; \
		[ -z "$$changes" ] || { printf 'These changes break Go code that uses the last release:\n%s\n' "$$changes" >&2; exit 1; }

test-upgrade: needs test-bin $(RELEASED_DIR)/rkflow
	RKFLOW_TEST_RELEASED="$(CURDIR)/$(RELEASED_DIR)/rkflow" \
		$(GO_TEST) -tags faults,release -parallel 8 -run '^TestUpgrade' $(TESTFLAGS) ./internal/test/e2e

$(RELEASED_DIR)/source.tar:
	mkdir -p $(@D)
	git archive -o $@.part $(RELEASED)
	mv $@.part $@

# Runs a command in the release's source, which does not stay unpacked: gofmt and grep would find it.
in_released = mkdir -p $@.src && tar -xf $< -C $@.src && (cd $@.src && $(1)); status=$$?; rm -rf $@.src; exit $$status

$(RELEASED_DIR)/rkflow: $(RELEASED_DIR)/source.tar
	$(call in_released,go build -buildvcs=false -tags faults -ldflags '-X main.version=released' -o ../rkflow ./cmd/rkflow)

$(RELEASED_DIR)/api: $(RELEASED_DIR)/source.tar $(APIDIFF)
	$(call in_released,"$(CURDIR)/$(APIDIFF)" -m -w ../api.part $(MODULE) && mv ../api.part ../api)

$(RELEASED_DIR)/api-program: $(RELEASED_DIR)/source.tar $(APIDIFF)
	$(call in_released,"$(CURDIR)/$(APIDIFF)" -w ../api-program.part ./mux/program && mv ../api-program.part ../api-program)

$(APIDIFF):
	GOBIN="$(CURDIR)/$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# The README's picture, from a real run of the demo.
.PHONY: picture
picture: needs build
	go run ./internal/picture "$(CURDIR)/bin/rkflow" >bin/demo.svg
	mv bin/demo.svg docs/demo.svg

.PHONY: bench soak
# Some of the benchmarks run the real agent programs, so all run offline.
bench: needs build agents
	RKFLOW_TEST_BIN="$(CURDIR)/bin/rkflow" RKFLOW_TEST_AGENTS="$(RKFLOW_TEST_AGENTS)" \
		go test -tags agents -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 30m -exec "'$(CURDIR)/scripts/offline'" ./internal/test/bench

KILLS ?= 10000
soak: needs test-bin
	go test -count=1 -run Guards -v ./mux/internal/turn -guards
	$(GO_TEST) -tags faults -v -parallel 6 -timeout 2h ./internal/test/e2e -args -kills $(KILLS) -exhaustive -people 24
	$(MAKE) soak-agents

# The real programs' longest waits, which test-agents shortens.
.PHONY: soak-agents
soak-agents:
	$(MAKE) test-agents TESTFLAGS="-run 'Background|WakeUp|StopHook' -v" TESTARGS='-args -full-waits'

GORELEASER ?= goreleaser

# A snapshot of every archive and package, in dist/. Nothing is published.
.PHONY: release extras
release:
	@command -v $(GORELEASER) >/dev/null || { echo "Install GoReleaser 2.11 or newer, or name it in GORELEASER." >&2; exit 1; }
	$(GORELEASER) release --snapshot --clean $(RELEASEFLAGS)

# The man page and the completions that a release carries.
extras: build
	mkdir -p bin/extras
	bin/rkflow man >bin/extras/rkflow.1
	gzip -9nf bin/extras/rkflow.1
	for shell in bash zsh fish; do bin/rkflow completion $$shell >bin/extras/rkflow.$$shell || exit; done
