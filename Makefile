# `make setup` links the pinned tools into .tools, and the other targets use them from there.
WITH_TOOLS := PATH="$(CURDIR)/.tools:$(CURDIR)/node_modules/.bin:$$PATH"

.PHONY: setup build demo test lint format typecheck

setup:
	@scripts/toolchain.sh

build: setup
	@$(WITH_TOOLS) node scripts/build.ts

demo: build
	@$(WITH_TOOLS) scripts/demo.sh

test: build
	@$(WITH_TOOLS) vitest run

lint: setup
	@$(WITH_TOOLS) oxfmt --check
	@$(WITH_TOOLS) oxlint

format: setup
	@$(WITH_TOOLS) oxfmt

typecheck: setup
	@$(WITH_TOOLS) tsc
