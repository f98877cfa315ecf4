#include "fixture.h"
#include "os/lock.h"

/* Each would otherwise wait for seconds. */
START_TEST(a_lock_that_is_never_released_is_waited_for_only_once)
{
	struct lock lock = {};

	ck_assert(lock_take(&lock));
	for (int i = 0; i < 10000; i++)
		REQUIRE(!lock_take(&lock));
	lock_release(&lock);
	ck_assert(lock_take(&lock));
	ck_assert_uint_eq(lock.held, LOCK_HELD);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_lock_that_is_never_released_is_waited_for_only_once);
}
