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

$(filter build/sanitized/report/page/%,$(SANITIZED_OBJECTS)): $(PAGE_FILES)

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

check-e2e: all
	$(PYTEST) tests/e2e

check: check-unit check-e2e

-include $(SANITIZED_OBJECTS:.o=.d) $(wildcard build/*/tests/unit/*.d build/*/tests/unit/*/*.d)
-include $(wildcard tests/fuzz/*.mk)

.PHONY: check check-unit check-e2e
