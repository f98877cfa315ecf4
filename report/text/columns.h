/* Measures, cuts and wraps clean text (see base/clean.h) in terminal columns. LC_CTYPE must be a UTF-8 one. */
#ifndef PROF_COLUMNS_H
#define PROF_COLUMNS_H

#include <stddef.h>
#include <stdio.h>

enum cut { CUT_MIDDLE, CUT_END };

size_t columns_of(const char *text);

/* A copy, for the caller to free, in which `..` stands for what does not fit. */
char *columns_fit(const char *text, size_t columns, enum cut cut);

/* Writes the text from column `start`, breaks it at spaces, and ends the line. Further lines are indented. */
void columns_wrap(FILE *out, const char *text, size_t start, size_t indent, size_t columns);

#endif
