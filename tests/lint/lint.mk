# `make lint`; `make lint-c ONLY=src/base` checks the C under one folder or prefix.

c_files := $(filter $(ONLY)%,$(sort $(shell find src frontend models recipes tests -name '*.[ch]' \
	-o -name '*.cu' -o -name '*.cuh' | grep -v ^tests/fixtures)))
tidy_targets := $(addprefix tidy/,$(filter %.c,$(c_files)))
analyse_targets := $(addprefix analyse/,$(filter $(sources) src/comm/mpi.c,$(c_files)))
# This checker only asks for C11's optional Annex K, which glibc does not have.
ANALYSER = -*,clang-analyzer-*,-clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling

.PHONY: lint lint-c lint-page format $(tidy_targets) $(analyse_targets)

$(tidy_targets): tidy/%:
	@clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics

$(analyse_targets): analyse/%:
	@clang-tidy --quiet --checks='$(ANALYSER)' $* -- $(LANGUAGE) -fno-caret-diagnostics

lint-c: $(tidy_targets) $(analyse_targets)
	@clang-format --dry-run --Werror $(c_files)

python_folders = src/python recipes tests
biome = biome check --config-path=tests/lint/biome.json src/server/page

lint-page:
	tsc --project tests/lint/tsconfig.json
	$(biome) --error-on-warnings

lint: lint-c lint-page
	tests/lint/layers.sh
	tests/lint/layers_test.sh
	shellcheck -x $(wildcard .ci/run) $(shell find .ci recipes tests -name '*.sh')
	ruff check $(python_folders)
	ruff format --check $(python_folders)
	mypy

format:
	@clang-format -i $(c_files)
	@$(biome) --write
	@ruff format --quiet $(python_folders)
