/* Reads errno some time after it was set, with computation and allocation in between.
 * Ticks and successful allocations must leave it alone. */
#include "hazard.h"

int main(void)
{
	volatile int *error = &errno;
	while (within(0.4)) {
		*error = EDOM;
		spin(20000);
		CHECK(*error == EDOM, "errno became %d while computing", *error);
		churn();
		CHECK(*error == EDOM, "errno became %d while allocating", *error);
	}
	return ok();
}
