/* Errors travel up as a sentence for the user; only main prints them. */
#ifndef PROF_ERROR_H
#define PROF_ERROR_H

#include <stdbool.h>

struct error {
	char message[4608]; /* has room for a path; holds no control characters */
};

/* Returns false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
