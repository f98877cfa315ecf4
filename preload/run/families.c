#include "run/families.h"

#include "run/bindings.h"
#include "run/dynamic.h"
#include "run/real.h"
#include "run/sanitizer.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

enum family { FAMILY_NONE, FAMILY_CPLUSPLUS, FAMILY_MALLOCX, FAMILY_MPI, FAMILY_ASAN, FAMILIES };

/* Asked of every export at start-up, so a letter or two must tell. */
static enum family family_of(const char *name)
{
	if (name[0] == '_' && name[1] == 'Z')
		return FAMILY_CPLUSPLUS;
	if (name[0] == '_' && name[2] == 'a')
		return FAMILY_ASAN;
	if (name[0] == 'M' || name[0] == 'P')
		return FAMILY_MPI;
	return (name[1] == 'a' || name[1] == 'd') && strstr(name, "allocx") ? FAMILY_MALLOCX : FAMILY_NONE;
}

struct probes {
	const bool *missing; /* by family */
	bool in_executable, found_ours;
};

static void *stand_in_for(const struct import *import, const struct probes *probes)
{
	bool is_lacking =
		ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK && probes->missing[family_of(import->name)];

	return is_lacking ? next_find_in(dynamic_own_object(), import->name) : nullptr;
}

static void undo_probe(const struct import *import, void *context)
{
	struct probes *probes = context;
	void *ours = stand_in_for(import, probes);

	if (!ours || *import->slot != ours)
		return;
	if (probes->in_executable)
		bindings_set(import, nullptr);
	else
		probes->found_ours = true;
}

static void bind_call(const struct import *import, void *probes)
{
	void *ours = stand_in_for(import, probes);

	if (ours)
		bindings_set(import, ours);
}

/* The loader has bound weak references to us already, and a program takes those for proof that the family is there.
 * The executable has not looked yet, so its go back to null. A library's constructor may have, so its calls must go on
 * finding us. */
static void settle_weak_references(const bool *missing)
{
	for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
		struct probes probes = { missing, .in_executable = !object->l_prev };

		if (object != dynamic_own_object())
			bindings_each_import(object, IMPORTS_OF_DATA, undo_probe, &probes);
		if (probes.found_ours)
			bindings_each_import(object, IMPORTS_OF_CALLS, bind_call, &probes);
	}
}

void families_withdraw_missing(bool await_mpi)
{
	const bool missing[FAMILIES] = { [FAMILY_CPLUSPLUS] = !next_find("_Znwm"),
					 [FAMILY_MALLOCX] = !next_find("mallocx"),
					 [FAMILY_MPI] = !await_mpi,
					 [FAMILY_ASAN] = !sanitizer_has_the_heap() };

	settle_weak_references(missing);

	const struct exports exports = bindings_own_exports();
	bool writable = bindings_protect_exports(&exports, PROT_READ | PROT_WRITE);

	for (size_t i = 0; writable && i < exports.count; i++)
		if (missing[family_of(bindings_export_name(&exports, i))])
			bindings_hide_export(&exports, i);
	bindings_protect_exports(&exports, PROT_READ);
}

bool families_have_all_operators(void)
{
	const struct exports exports = bindings_own_exports();

	for (size_t i = 0; i < exports.count; i++) {
		const char *name = bindings_export_name(&exports, i);

		if (family_of(name) == FAMILY_CPLUSPLUS &&
		    real_object_of(dlsym(RTLD_DEFAULT, name)) != real_object_of(&allocator))
			return false;
	}
	return true;
}
