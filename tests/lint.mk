# The linters behind `make lint`. Each is a target of its own, as is tidy/FILE for one file.

LINTERS := lint-format lint-tidy lint-shell lint-python lint-js lint-man
sources = $(sort $(shell find preload report scripts tests .ci -name node_modules -prune -o -type f \( $1 \) -print))
NPM_BIN := tests/node_modules/.bin

lint-format:
	@clang-format-22 --dry-run -Werror $(call sources,-name '*.[ch]' -o -name '*.cc')

TIDY_TARGETS := $(addprefix tidy/,$(call sources,-name '*.c' -o -name '*.cc'))
PROGRAM_FLAGS = -Wall -Wextra -Wno-unknown-attributes -D_GNU_SOURCE -Ipreload/include -Itests/programs \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags-only-I mpich))
# Left alone, clang takes the distribution's libstdc++, which may be too old for C++23.
CXX_PROGRAM_FLAGS = -std=c++23 --gcc-install-dir=$(dir $(shell g++ -print-libgcc-file-name))

tidy/%: TIDY_FLAGS = $(PROGRAM_FLAGS) $(if $(filter %.cc,$@),$(CXX_PROGRAM_FLAGS),-std=gnu23)
tidy/preload/% tidy/tests/unit/preload/%: TIDY_FLAGS = $(PRELOAD_FLAGS) $(UNIT_FLAGS)
tidy/report/% tidy/tests/unit/% tidy/tests/fuzz/%: TIDY_FLAGS = $(REPORT_FLAGS) $(UNIT_FLAGS)
tidy/tests/programs/symbolize.c: TIDY_FLAGS = $(REPORT_FLAGS)

lint-tidy: $(TIDY_TARGETS)

# The analyzer does not know C23's va_start, and would call every va_list uninitialised.
$(TIDY_TARGETS): tidy/%: | $(REPORT_GENERATED)
	@clang-tidy-22 --quiet $* -- -fno-caret-diagnostics -D__builtin_c23_va_start=__builtin_va_start $(TIDY_FLAGS)

lint-shell:
	@shellcheck $(shell grep -lE '^#!.*(/| )(ba)?sh$$' $(call sources,-perm -u+x)) $(call sources,-name '*.bash')

lint-python:
	@$(PYTHON) -m flake8

lint-js: tests/node_modules
	@$(NPM_BIN)/eslint --max-warnings 0 --config tests/eslint.config.mjs .
	@$(NPM_BIN)/tsc --project tests/tsconfig.json

# The pages that ours refer to need not be installed on this machine.
lint-man:
	@! mandoc -Tlint man/* 2>&1 | grep -v -e 'referenced manual not found' -e 'outdated mandoc.db'

.PHONY: $(LINTERS) $(TIDY_TARGETS)
