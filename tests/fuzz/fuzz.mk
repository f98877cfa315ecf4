# `make fuzz FUZZ_SECONDS=600` runs longer. The corpus, and any input that fails, stay in build/fuzz/.

FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %.c,build/fuzz/%.o, \
	$(filter-out report/main.c,$(REPORT_SOURCES)) $(REPORT_GENERATED) tests/fuzz/fuzz_profile.c)

build/fuzz/%: override CC = clang-22

build/fuzz/%.o: %.c | $(REPORT_GENERATED)
	$(COMPILE) $(REPORT_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link

build/fuzz/fuzz_profile: $(FUZZ_OBJECTS)
	$(CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -Wl,--wrap=elf_file_open $^ -o $@ $(REPORT_LIBS)

run-fuzzers: build/fuzz/fuzz_profile
	mkdir -p build/fuzz/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -print_funcs=0 -malloc_limit_mb=256 -artifact_prefix=build/fuzz/ \
		build/fuzz/corpus tests/formats

-include $(FUZZ_OBJECTS:.o=.d)

.PHONY: run-fuzzers
