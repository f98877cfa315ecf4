#include "run/guest.h"
#include "run/real.h"

#include <dlfcn.h>

/* Another object may be loaded at the same address. dlopen() is not wrapped: it looks at who calls it. */
EXPORT int dlclose(void *handle)
{
	if (!guest_enter_if_started())
		return NEXT(dlclose)(handle);
	rules_begin_unload();
	guest_leave();

	int result = NEXT(dlclose)(handle);

	if (guest_enter()) {
		rules_end_unload();
		guest_leave();
	}
	return result;
}
