#include "run/families.h"

#include "run/bindings.h"
#include "run/dynamic.h"
#include "run/real.h"
#include "run/sanitizer.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum family { FAMILY_NONE, FAMILY_CPLUSPLUS, FAMILY_MALLOCX, FAMILY_MPI, FAMILY_ASAN, FAMILIES };

static bool mpi_is_hidden;

/* Asked of every export at start-up, so a letter or two must tell. */
static enum family family_of(const char *name)
{
	if (name[0] == '_' && name[1] == 'Z')
		return FAMILY_CPLUSPLUS;
	if (name[0] == '_' && name[2] == 'a')
		return FAMILY_ASAN;
	if (name[0] == 'M' || name[0] == 'P')
		return FAMILY_MPI;
	if (name[1] != 'a' && name[1] != 'd')
		return FAMILY_NONE;
	while (name[1])
		name++;
	return *name == 'x' ? FAMILY_MALLOCX : FAMILY_NONE;
}

static void toggle(const bool *families)
{
	const struct exports exports = bindings_own_exports();

	if (!bindings_protect_exports(&exports, PROT_READ | PROT_WRITE))
		return;
	for (size_t i = 0; i < exports.count; i++)
		if (families[family_of(bindings_export_name(&exports, i))])
			bindings_toggle_export(&exports, i);
	mpi_is_hidden ^= families[FAMILY_MPI];
	bindings_protect_exports(&exports, PROT_READ);
}

static void undo_weak_binding(const struct import *import, void *missing)
{
	if (ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK && ((const bool *)missing)[family_of(import->name)] &&
	    *import->slot == next_find_in(dynamic_own_object(), import->name))
		bindings_set(import, next_find(import->name)); /* null, unless another object has this one member */
}

void families_withdraw_missing(void)
{
	static bool done;

	/* An executable that has its own copy of the loader's list leaves that empty until it is relocated. */
	if (done || !dynamic_own_object())
		return;
	done = true;

	bool missing[FAMILIES] = { [FAMILY_CPLUSPLUS] = !next_find("_Znwm"),
				   [FAMILY_MALLOCX] = !next_find("mallocx"),
				   [FAMILY_MPI] = !next_find("MPI_Init"),
				   [FAMILY_ASAN] = !sanitizer_has_the_heap() };

	for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
		bindings_each_import(object, IMPORTS_OF_DATA, undo_weak_binding, missing);
	toggle(missing);
}

void families_offer_mpi(bool offer)
{
	if (offer == mpi_is_hidden)
		toggle((const bool[FAMILIES]){ [FAMILY_MPI] = true });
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
