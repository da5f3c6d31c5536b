# `make setup` links the pinned tools into .tools, and the other targets use them from there.
WITH_TOOLS := PATH="$(CURDIR)/.tools:$(CURDIR)/node_modules/.bin:$$PATH"

.PHONY: promtool sim sim-crashes sim-planted chaos bench image test-dashboard test-fleets test-rest test-parity test-patroni test-pods test-upgrade setup build package test-package demo docs test lint format typecheck

setup:
	@scripts/toolchain.sh

build: setup
	@$(WITH_TOOLS) node scripts/build.ts

demo: build
	@$(WITH_TOOLS) scripts/demo.sh

docs: setup
	@$(WITH_TOOLS) node scripts/docs/main.ts

# Side by side, so that the rest have the cores while the tests on real fleets wait.
test:
	@$(MAKE) --no-print-directory --jobs=2 --keep-going test-fleets test-rest

promtool: setup
	@scripts/unpack-program.sh promtool prometheus

test-fleets: build promtool
	@scripts/unpack-program.sh docker-registry
	@$(WITH_TOOLS) vitest run --project e2e

test-rest: build promtool
	@$(WITH_TOOLS) vitest run --project '!e2e'

bench: build
	@$(WITH_TOOLS) node e2e/bench/main.ts $(PARTS)

# The set-up's messages go to standard error, so that a seed's output is its trace alone.
sim:
	@scripts/toolchain.sh >&2
	@$(WITH_TOOLS) node packages/sim/src/main.ts $(if $(SEED),--seed=$(SEED)) $(if $(FROM),--from=$(FROM)) $(if $(FAULTS),--faults=$(FAULTS)) $(SCHEDULE)

sim-crashes: setup
	@$(WITH_TOOLS) node packages/sim/src/main.ts --crashes

sim-planted: setup
	@$(WITH_TOOLS) node packages/sim/src/planted.ts $(BUGS)

chaos: build
	@$(WITH_TOOLS) node e2e/chaos/main.ts

package: setup
	@$(WITH_TOOLS) scripts/prepare.sh
	@$(WITH_TOOLS) pnpm pack

test-package: package
	@$(WITH_TOOLS) vitest run --config scripts/install-tests/vitest.config.ts

test-dashboard: build
	@$(WITH_TOOLS) e2e/dashboard/run.sh

test-parity: build
	@$(WITH_TOOLS) vitest run --config e2e/simulated/vitest.config.ts

test-patroni: build
	@$(WITH_TOOLS) e2e/patroni/run.sh

test-pods: build
	@$(WITH_TOOLS) e2e/pods/run.sh

test-upgrade: build
	@$(WITH_TOOLS) vitest run --config e2e/upgrade/vitest.config.ts

image:
	@scripts/image.sh

lint: setup
	@$(WITH_TOOLS) oxfmt --check
	@$(WITH_TOOLS) oxlint
	@$(WITH_TOOLS) depcruise --config scripts/lint/imports.cjs packages/*/src
	@$(WITH_TOOLS) knip --config scripts/lint/knip.json --no-progress --no-config-hints
	@$(WITH_TOOLS) node scripts/docs/main.ts --check

format: setup
	@$(WITH_TOOLS) oxfmt

typecheck: setup
	@$(WITH_TOOLS) tsc
	@$(WITH_TOOLS) tsc --project packages/cli/src/dashboard/page
