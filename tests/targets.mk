# Included by the Makefile. See tests/README.md.

# The distribution's Python, which sees the distribution's pytest.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest $(PYTEST_FLAGS)

# Unit tests: one binary for each test_*.c. The other C files beside them are helpers that any of them may call.

UNIT_FLAGS = -iquote tests/unit $(shell $(PKG_CONFIG) --cflags check)
UNIT_LIBS = $(shell $(PKG_CONFIG) --libs check)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
ARCHIVE = rm -f $@ && $(AR) qcs $@ $^

UNIT_SOURCES := $(wildcard tests/unit/*/test_*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=build/%)
unit_helpers = tests/unit/main.c $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/$1/*.c))
SANITIZED_OBJECTS := $(patsubst %.c,build/sanitized/%.o, \
	$(filter-out report/main.c,$(REPORT_SOURCES)) $(REPORT_GENERATED) $(call unit_helpers,report))
UNHOOKED_OBJECTS := $(patsubst %.c,build/pic/%.o, \
	$(filter-out preload/hooks/%,$(PRELOAD_SOURCES)) $(call unit_helpers,preload))

build/pic/tests/%.o build/sanitized/tests/%.o: BASE_FLAGS += $(UNIT_FLAGS)

build/sanitized/%.o: %.c | $(REPORT_GENERATED)
	$(COMPILE) $(REPORT_FLAGS) $(CFLAGS) $(SANITIZE)

build/sanitized/report.a: $(SANITIZED_OBJECTS)
	$(ARCHIVE)

build/pic/unhooked.a: $(UNHOOKED_OBJECTS)
	$(ARCHIVE)

build/tests/unit/report/%: build/sanitized/tests/unit/report/%.o build/sanitized/report.a
	mkdir -p $(@D) && $(CC) $(SANITIZE) $(LDFLAGS) $^ -o $@ $(REPORT_LIBS) $(UNIT_LIBS)

build/tests/unit/preload/%: build/pic/tests/unit/preload/%.o build/pic/unhooked.a
	mkdir -p $(@D) && $(CC) $(LDFLAGS) $^ -o $@ $(UNIT_LIBS)

check-unit: $(UNIT_TESTS)
	failed=0; for test in $^; do $$test || failed=1; done; exit $$failed

# What no package gives. These come first, so that nothing is installed in vain.

# $(call require,COMMAND,ITS VERSION OPTION,NAME,MAJOR VERSION)
require = { [ "$$($1 $2 | sed 's/^v//; s/\..*//')" -ge $4 ]; } 2>/dev/null || \
	{ echo "The tests need $3 $4 or later on the PATH, as $1." >&2; exit 1; }

test-compilers: compiler
	@$(call require,gcc,-dumpversion,GCC,16)
	@$(call require,g++,-dumpversion,GCC,16)

node:
	@$(call require,node,--version,Node.js,26)

# The targets that people call. Each installs its packages first and then starts make afresh, which now finds them.

INSTALL_PACKAGES := scripts/install-packages
AGAIN = $(MAKE) --no-print-directory

demo: compiler
	$(INSTALL_PACKAGES) build demo
	+$(AGAIN) all
	scripts/demo

check: test-compilers
	$(INSTALL_PACKAGES) build check
	+$(AGAIN) all check-unit
	$(PYTEST) tests/e2e tests/hazards

check-consumers: test-compilers node
	$(INSTALL_PACKAGES) build consumers
	+$(AGAIN) all build/tools/hp2ps tests/node_modules
	$(PYTEST) tests/consumers

soak: test-compilers node
	$(INSTALL_PACKAGES) build soak
	+$(AGAIN) all
	$(PYTEST) tests/soak

fuzz:
	$(INSTALL_PACKAGES) build fuzz
	+$(AGAIN) run-fuzzers

bench: test-compilers node
	$(INSTALL_PACKAGES) build bench
	+$(AGAIN) all
	cd tests && $(PYTHON) -m bench $(BENCH)

lint: test-compilers node
	$(INSTALL_PACKAGES) build lint
	+$(AGAIN) --keep-going --output-sync $(LINTERS)

build/tools/hp2ps:
	$(INSTALL_PACKAGES) --unpack ghc $@

tests/node_modules: tests/package-lock.json
	cd tests && npm ci --no-audit --no-fund --ignore-scripts
	touch $@

include tests/lint.mk
-include $(SANITIZED_OBJECTS:.o=.d) $(wildcard build/*/tests/unit/*.d build/*/tests/unit/*/*.d)
-include $(wildcard tests/fuzz/*.mk)

.PHONY: test-compilers node demo check check-unit check-consumers soak fuzz bench lint
