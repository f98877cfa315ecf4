#include "unit.h"

#include <stdlib.h>

enum { HANG_SECONDS = 120 }; /* far above any test's need, so that a loaded machine fails none */

int main(int argc, char **argv)
{
	Suite *suite = suite_create(argc ? argv[0] : "unit");
	TCase *tests = tcase_create("unit");
	SRunner *runner;
	int failed, ran;

	tcase_set_timeout(tests, HANG_SECONDS);
	add_tests(tests);
	suite_add_tcase(suite, tests);
	runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	ran = srunner_ntests_run(runner);
	srunner_free(runner);
	return failed || !ran ? EXIT_FAILURE : EXIT_SUCCESS;
}
