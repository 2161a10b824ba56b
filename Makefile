# Only Go, Node, pip and make are assumed. Everything else is fetched on first use, except tar and zip for `make dist`,
# and Python 3.15 for `make lint` and `make test-redis`.

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RELEASE = txlab-$(VERSION)
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

GO_BUILD = go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"
WASM = GOOS=js GOARCH=wasm
# Go copies the environment into a wasm program, where there is room for only 8 KB of it.
WASM_EXEC = env -i 'PATH=$(dir $(shell command -v node)):/usr/bin:/bin' '$(shell go env GOROOT)/lib/wasm/go_js_wasm_exec'
# Inlining in these packages would add a tenth to the page's download, and saves no measurable time.
NOT_INLINED = archive/... compress/... crypto/... encoding/csv encoding/json/... fmt math/big net/... reflect regexp/... time \
	github.com/yuin/goldmark/... golang.org/x/text/... $(addprefix txlab/engine/,explain grade lab lua/stdlib lua/syntax \
	playground/... property redislua server/...)
NODE_MODULES = web/node_modules/.package-lock.json
WHEEL = web/.cache/wheel/downloaded
GOLANGCI_LINT_VERSION = v2.16.0
GOLANGCI_LINT = .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
VENV = .tools/venv/installed
EXAMPLES = examples/node/node_modules/.package-lock.json .tools/examples/go .tools/examples/java
# The Python that has redis-py, for the tests that need it.
export PYTHON = $(CURDIR)/.tools/venv/bin/python
# The tests expect English, whatever the developer's locale.
check test-go test-browser test-redis: export LC_ALL = C.UTF-8
BENCH = cd web && node scripts/run.js
NOTICES = web/built/THIRD-PARTY-NOTICES.txt

.PHONY: run build binary page check test test-go test-wasm test-browser test-firefox test-webkit test-redis lint bench bench-programs dist install clean

run: binary
	bin/txlab serve $(if $(PORT),--port $(PORT))

$(NODE_MODULES): web/package.json web/package-lock.json
	cd web && npm ci --ignore-scripts --include=dev --loglevel=error

# redis-py, for the page's Python. The version is that of Pyodide's Python, so any pip will do.
$(WHEEL): web/requirements-wheel.txt
	rm -rf $(@D)
	python3 -m pip download --quiet --require-hashes --no-deps --only-binary :all: --python-version 3.14 --requirement $< --dest $(@D)
	touch $@

page: $(NODE_MODULES) $(WHEEL)
	$(WASM) go build -trimpath -buildvcs=false $(NOT_INLINED:%=-gcflags=%=-l) -ldflags "-s -w" -o web/.cache/engine.wasm ./wasm
	go run -trimpath ./cmd/translate -pack > web/.cache/zh-Hans.json
	node web/scripts/build.js
	node web/scripts/notices.js > $(NOTICES)

binary: page
	$(GO_BUILD) -o bin/txlab ./cmd/txlab

build: binary
	rm -rf dist/site
	bin/txlab site --solutions --out dist/site
	cp dist/site/txlab.html dist/txlab.html

# The quick check before a commit: the native Go tests without the stress runs, and the type checks.
check: export QUICK = 1
check: page
	TXLAB_STRESS=2 go test -short ./...
	$(WASM) go vet ./wasm
	cd web && npx tsc

test: test-go test-wasm test-browser

test-go: page
	go test ./...

test-wasm:
	$(WASM) go test -exec "$(WASM_EXEC)" ./engine/...

test-browser: build
	cd web && npx playwright test

test-firefox: build
	cd web && node scripts/run.js tests/firefox.ts

test-webkit: build
	cd web && xvfb-run --auto-servernum --server-args='-screen 0 1400x900x24' node scripts/run.js tests/webkit.ts

test-redis: binary $(VENV) $(EXAMPLES)
	go test -timeout 30m -tags redis ./...

$(VENV): requirements-dev.txt
	python3 -m venv .tools/venv
	.tools/venv/bin/pip install --quiet --requirement $<
	touch $@

examples/node/node_modules/.package-lock.json: examples/node/package-lock.json
	cd examples/node && npm ci --ignore-scripts --loglevel=error

.tools/examples/go: $(wildcard examples/go/go.* examples/go/*/*.go)
	cd examples/go && go build -o ../../$@/ ./... && touch ../../$@

.tools/examples/java: examples/java/pom.xml examples/java/RedissonLock.java
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory='$(CURDIR)/$@'
	javac -cp '$@/*' -d $@ examples/java/RedissonLock.java && touch $@

$(GOLANGCI_LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

lint: $(GOLANGCI_LINT) $(NODE_MODULES) $(VENV)
	$(GOLANGCI_LINT) run --build-tags redis ./...
	$(WASM) $(GOLANGCI_LINT) run ./engine/... ./wasm/...
	cd web && npm run --silent lint
	.tools/venv/bin/ruff check --no-cache

bench: build
	$(BENCH) bench/peers.ts
	$(BENCH) bench/visit.ts
	$(BENCH) bench/page.ts
	$(BENCH) bench/python.ts
	$(BENCH) bench/growth.ts
	$(BENCH) bench/spin.ts
	go test ./engine/explore -run NONE -bench Unreduced -benchtime 1x
	go run ./cmd/bench

# Takes over ten minutes, and needs redis-server on the path.
bench-programs: binary $(VENV)
	.tools/venv/bin/pip install --quiet frontrun==0.8.0
	PATH='$(CURDIR)/.tools/venv/bin':"$$PATH" frontrun python cmd/bench/programs/compare.py bin/txlab $(LIMIT_SECONDS)

dist: build
	rm -rf dist/txlab-*
	cp -R dist/site dist/$(RELEASE)-site
	set -e; for platform in $(PLATFORMS); do \
		mkdir dist/$(RELEASE)-$$platform; \
		cp -R README.md README.zh-CN.md CHANGELOG.md docs $(NOTICES) dist/$(RELEASE)-$$platform; \
		tar -c --exclude node_modules --exclude __pycache__ examples | tar -x -C dist/$(RELEASE)-$$platform; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} $(GO_BUILD) -o dist/$(RELEASE)-$$platform/ ./cmd/txlab; \
	done
	set -e; cd dist; for directory in $(RELEASE)-*; do \
		$(if $(wildcard LICENSE),cp ../LICENSE $$directory;) \
		case $$directory in \
			*-windows-*) zip -qrX $$directory.zip $$directory;; \
			*) tar -czf $$directory.tar.gz $$directory;; \
		esac; \
		rm -r $$directory; \
	done

install: binary
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/txlab '$(DESTDIR)$(PREFIX)/bin/txlab'

clean:
	rm -rf bin dist web/.cache web/built/*
