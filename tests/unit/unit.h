/* A unit test file holds Check tests and defines add_tests(); main.c runs them, each in a process of its own. */
#ifndef PROF_TESTS_UNIT_H
#define PROF_TESTS_UNIT_H

#include <check.h>

void add_tests(TCase *tests); /* calls tcase_add_test() for each test */

#endif
