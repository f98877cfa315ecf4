PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
DYGRAPHS ?= $(firstword $(wildcard /usr/share/javascript/dygraphs/dygraph.min.js))

VERSION := 0.1.0
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes
BASE_FLAGS = -std=gnu23 -D_GNU_SOURCE -DPROF_VERSION='"$(VERSION)"' $(WARNINGS) $(CPPFLAGS)
COMPILE = mkdir -p $(@D) && $(CC) -MMD -MP -c $< -o $@

all: build/libprof.so build/prof-report build/profrun build/completion.bash

# An older compiler would stop at the first line of C23, and not say why.
compiler:
	@{ [ "$$($(CC) -dumpversion | cut -d. -f1)" -ge 16 ]; } 2>/dev/null || \
		{ echo "libprof needs GCC 16 or later, which $(CC) is not. Name one with: make CC=gcc-16" >&2; exit 1; }

# The library

PRELOAD_SOURCES := $(wildcard preload/*.c preload/*/*.c)
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%.c=build/pic/%.o)
PRELOAD_FLAGS = $(BASE_FLAGS) -Ipreload $(shell $(PKG_CONFIG) --cflags libunwind-generic)
# Fortification would rename the functions that we define. Cancellation and bad_alloc unwind through our frames.
# Vector loads of words that were just stored one by one would stall. A guess at the allocator's address is always wrong.
# Late combining adds two moves to malloc.
GUEST_FLAGS = -U_FORTIFY_SOURCE -fPIC -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables -flto=auto \
	-fno-tree-slp-vectorize -fno-speculatively-call-stored-functions -fno-late-combine-instructions

# LTO may part a .symver directive from its function.
build/pic/preload/hooks/locks.o: GUEST_FLAGS += -fno-lto

build/pic/%.o: %.c | compiler
	$(COMPILE) $(PRELOAD_FLAGS) $(CFLAGS) $(GUEST_FLAGS)

build/libprof.so: $(PRELOAD_OBJECTS) preload/libprof.map
	$(CC) -shared $(CFLAGS) $(GUEST_FLAGS) $(LDFLAGS) $(PRELOAD_OBJECTS) -o $@ -Wl,--version-script=preload/libprof.map \
		-Wl,-soname,libprof.so,-z,defs,-z,now,-z,nodelete,-z,noseparate-code,--hash-style=gnu

# The report tool

REPORT_PACKAGES := libdw libelf jansson libprotobuf-c zlib libisal libzstd ncursesw
REPORT_PROTOS := $(wildcard report/*/*.proto)
REPORT_GENERATED := $(REPORT_PROTOS:%.proto=build/generated/%.pb-c.c)
REPORT_SOURCES := $(wildcard report/*.c report/*/*.c preload/shared/*.c)
REPORT_OBJECTS := $(patsubst %.c,build/plain/%.o,$(REPORT_SOURCES) $(REPORT_GENERATED))
REPORT_FLAGS = $(BASE_FLAGS) -Ireport -iquote preload -iquote build/generated/report \
	$(if $(DYGRAPHS),-DDYGRAPHS='"$(DYGRAPHS)"') \
	$(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(REPORT_PACKAGES))))
REPORT_LIBS = $(shell $(PKG_CONFIG) --libs $(REPORT_PACKAGES)) -liberty -l:libc++abi.a -static-libgcc -lm -pthread

build/generated/%.pb-c.c: %.proto
	mkdir -p $(@D) && protoc-c --proto_path=$(<D) --c_out=$(@D) $<

build/plain/%.o: %.c | compiler $(REPORT_GENERATED)
	$(COMPILE) $(REPORT_FLAGS) -flto=auto $(CFLAGS)

build/prof-report: $(REPORT_OBJECTS)
	$(CC) -flto=auto $(CFLAGS) $(LDFLAGS) $^ -o $@ $(REPORT_LIBS)

build/profrun: scripts/profrun
	install -D $< $@

build/completion.bash: build/prof-report
	$< --completion >$@

install: all
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" build/libprof.so
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" preload/include/prof.h
	install -D -t "$(DESTDIR)$(BINDIR)" build/prof-report build/profrun
	sed -i "s|^library_dir=.*|library_dir='$$(realpath -ms --relative-to="$(BINDIR)" "$(LIBDIR)")'|" \
		"$(DESTDIR)$(BINDIR)/profrun"
	install -D -m 644 build/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/prof-report"
	ln -sf prof-report "$(DESTDIR)$(COMPLETIONDIR)/profrun"
	for page in man/*; do install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man$${page##*.}" "$$page" || exit; done

uninstall:
	rm -f "$(DESTDIR)$(LIBDIR)/libprof.so" "$(DESTDIR)$(INCLUDEDIR)/prof.h"
	for name in prof-report profrun; do rm -f "$(DESTDIR)$(BINDIR)/$$name" "$(DESTDIR)$(COMPLETIONDIR)/$$name"; done
	for page in man/*; do rm -f "$(DESTDIR)$(MANDIR)/man$${page##*.}/$${page##*/}"; done

clean:
	rm -rf build

-include tests/targets.mk
-include $(PRELOAD_OBJECTS:.o=.d) $(REPORT_OBJECTS:.o=.d)

.PHONY: all compiler install uninstall clean
.SECONDARY:
.DELETE_ON_ERROR:
