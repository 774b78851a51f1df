GO ?= go
export GCLPR_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gclpr
LINT_BIN := $(GCLPR_CACHE)/lint/bin

.PHONY: demo test race lint generated portable clean

demo:
	$(GO) run ./cmd/gclpr demo -o demo

# The second run covers the pure Go twins of the assembly.
test:
	@test -n "$$GCLPR_DATA" || echo 'GCLPR_DATA is not set: the tests on public data will be skipped.'
	@command -v gdalinfo >/dev/null || echo 'GDAL is not installed: the tests against it will be skipped.'
	$(GO) test ./...
	$(GO) test -tags noasm ./cpu/... ./regimes/...

# The library and the engine under the race detector, without the slow tests on public data.
race:
	GCLPR_DATA= $(GO) test -race $$($(GO) list -deps . | grep "^$$($(GO) list -m)")

lint: $(LINT_BIN)/golangci-lint
	$(GO) vet ./...
	$(LINT_BIN)/golangci-lint run --allow-serial-runners ./...
	cd cpu/asmgen && $(GO) vet ./... && $(LINT_BIN)/golangci-lint run --allow-serial-runners ./...
	$(LINT_BIN)/ruff check $$(git ls-files '*.py')
	$(LINT_BIN)/mypy --strict --ignore-missing-imports $$(git ls-files '*.py')
	$(LINT_BIN)/shellcheck .ci/run $$(git ls-files '*.sh' '*.sbatch')

$(LINT_BIN)/golangci-lint:
	micromamba create -q -y -p $(GCLPR_CACHE)/lint -c conda-forge golangci-lint ruff mypy shellcheck

generated:
	$(GO) generate ./cpu ./regimes ./python/generate
	$(GO) mod tidy
	git diff --exit-code -- cpu regimes python go.mod go.sum

portable:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(GO) build ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(GO) build ./...

clean:
	rm -rf bin demo dist bench/out

include cuda/cuda.mk bench/bench.mk python/python.mk
-include cpu/arm.mk
