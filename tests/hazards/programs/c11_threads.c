/* Starts threads with thrd_create, which does not go through pthread_create.
 * Their results, negative ones too, must come back through a return and through thrd_exit. */
#include "hazard.h"
#include <threads.h>

static int returns(void *result)
{
	work(0.15);
	return *(int *)result;
}

static int exits(void *result)
{
	work(0.15);
	thrd_exit(*(int *)result);
}

int main(void)
{
	thrd_start_t bodies[] = { returns, exits };
	int expected[] = { -5, 42 }, result;
	thrd_t threads[2];
	for (int i = 0; i < 2; i++)
		CHECK(thrd_create(&threads[i], bodies[i], &expected[i]) == thrd_success, "thrd_create failed");
	for (int i = 0; i < 2; i++)
		CHECK(thrd_join(threads[i], &result) == thrd_success && result == expected[i], "wrong result");
	return ok();
}
