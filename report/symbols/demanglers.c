#include "symbols/demanglers.h"

#include "base/alloc.h"
#include "base/watchdog.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

enum {
	LONGEST_SYMBOL = 8192, /* LLVM takes up to 530 bytes of stack a byte, and libiberty 100 */
	LONGEST_NAME = 1 << 20,
	MOST_TABLE_BYTES = 4 << 20,
	MOST_LLVM_RUNAWAYS = 8, /* each loses some megabytes */
};

/* LLVM's, from libc++abi, whose header is C++. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

/* libiberty's forms with a callback keep nothing on the heap, so giving up on them loses nothing. */
struct libiberty_call {
	int (*demangle)(const char *text, int flags, demangle_callbackref append, void *call);
	const char *text;
	int flags;
	char *name; /* has room for LONGEST_NAME */
	size_t length;
	bool understood;
};

static void append(const char *piece, size_t length, void *context)
{
	struct libiberty_call *call = context;

	if (length >= LONGEST_NAME - call->length)
		watchdog_give_up();
	*(char *)mempcpy(call->name + call->length, piece, length) = '\0';
	call->length += length;
}

static void call_libiberty(void *context)
{
	struct libiberty_call *call = context;

	call->understood = call->demangle(call->text, call->flags, append, call);
}

static char *ask_libiberty(struct libiberty_call call)
{
	static char name[LONGEST_NAME];

	call.name = name;
	return watchdog_run(call_libiberty, &call) && call.understood ? xstrndup(name, call.length) : nullptr;
}

/* libiberty puts a table on the stack, with up to 64 bytes for each pair of a template and a reference. */
static bool fits_on_stack(const char *text)
{
	size_t length = 0, templates = 0, references = 0;

	for (; text[length]; length++) {
		templates += text[length] == 'I';
		references += text[length] == 'R' || text[length] == 'O';
	}
	return length < LONGEST_SYMBOL && templates * references * 64 < MOST_TABLE_BYTES;
}

/* Its own limit refuses symbols over 1 KB, which templates often pass. */
char *demanglers_gnu(const char *text, enum gnu_form form)
{
	static const int flags[] = { [GNU_SIGNATURE] = DMGL_PARAMS | DMGL_RET_DROP,
				     [GNU_NAME_ALONE] = 0,
				     [GNU_TYPE] = DMGL_PARAMS | DMGL_TYPES };

	if (!fits_on_stack(text))
		return nullptr;
	return ask_libiberty((struct libiberty_call){ .demangle = cplus_demangle_v3_callback,
						      .text = text,
						      .flags = flags[form] | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT });
}

char *demanglers_rust(const char *text)
{
	return ask_libiberty((struct libiberty_call){ .demangle = rust_demangle_callback, .text = text });
}

struct llvm_call {
	const char *text;
	char *name;
};

static void call_llvm(void *context)
{
	struct llvm_call *call = context;

	call->name = __cxa_demangle(call->text, nullptr, nullptr, nullptr);
}

char *demanglers_llvm(const char *text)
{
	static unsigned runaways;
	struct llvm_call call = { .text = text };

	if (strlen(text) >= LONGEST_SYMBOL || runaways == MOST_LLVM_RUNAWAYS)
		return nullptr;
	runaways += !watchdog_run(call_llvm, &call);
	if (!call.name || strlen(call.name) < LONGEST_NAME)
		return call.name;
	free(call.name);
	return nullptr;
}
