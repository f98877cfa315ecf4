/* Errors travel up as a sentence for the user; only main prints them. */
#ifndef PROF_ERROR_H
#define PROF_ERROR_H

struct error {
	char message[4608]; /* has room for a path; holds no control characters */
};

/* Returns false, so that a failing function can end with `return error_set(...)`. */
[[gnu::format(printf, 2, 3)]] bool error_set(struct error *err, const char *format, ...);

#endif
