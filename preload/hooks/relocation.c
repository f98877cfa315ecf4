/* Note [Before the constructors]
 * A program takes a weak reference that is not null as proof that a library is there, and goes on to call functions
 * that we do not have. So what the process lacks must be withdrawn before any of its code can look. Constructors come
 * too late, but the loader calls an indirect function's resolver while it relocates us: after the libraries, and before
 * the executable. libc has not started then, and must not be called. */
#include "run/families.h"

static void nothing(void)
{
}

static typeof(nothing) *resolve(void)
{
	families_withdraw_missing();
	return nothing;
}

[[gnu::ifunc("resolve")]] static void indirect(void);
[[gnu::used]] static typeof(nothing) *const makes_the_loader_resolve = indirect;
