# docs/development.md describes these targets.

export CGO_ENABLED := 0

# $(call with,TOOL...) starts a recipe line: it installs what the tools cache lacks and puts the cache on PATH.
with = tools=$$(test/tools/install $(1)) && export PATH="$$tools:$$PATH" &&

# These packages of the test module need Pulumi, a browser or a release build. The rest run in `make test`.
slow := /test/(e2e|dist|browser)$$
# Go cannot see that a black-box test depends on bin/pulwark and the chart, so results are never cached.
black_box := go test -C test -count=1 -timeout=30m

.PHONY: build demo sandbox test e2e lint bench bench-doors generate

build:
	go build -o bin/pulwark ./cmd/pulwark

demo: build
	@go build -C test -o ../bin/cmd/ ./cmd/demo
	@exec bin/cmd/demo

# The kubeconfig says that the sandbox is ready, so one left by a killed run goes before the build starts.
sandbox:
	@rm -f bin/sandbox/kubeconfig
	@$(MAKE) --no-print-directory build
	@go build -C test -o ../bin/cmd/ ./cmd/sandbox
	@exec bin/cmd/sandbox

test: build
	go test ./...
	bin/pulwark test --coverage --threshold 95 policies
	$(call with,control-plane helm) $(black_box) $$(go list -C test ./... | grep -Ev '$(slow)')

e2e: build
	$(call with,control-plane helm pulumi pulumi-yaml provider) $(black_box) $$(go list -C test ./... | grep -E '$(slow)')

lint:
	go vet ./...
	go vet -C test ./...
	$(call with,golangci-lint) golangci-lint run && cd test && golangci-lint run
	$(call with,regal) REGAL_DISABLE_VERSION_CHECK=1 regal lint policies
	$(call with,helm) helm lint --strict charts/pulwark

# BENCH holds flags, such as BENCH='-rounds 1 -cases stack-create'. docs/performance.md lists them.
bench: build
	go run -C test ./bench $(BENCH)

bench-doors: build
	go run -C test ./bench doors $(BENCH)

generate:
	$(call with,controller-gen) go generate ./...

-include dist.mk
