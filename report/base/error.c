#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clean.h"

bool error_set(struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);

	char *clean = clean_text(text);

	snprintf(err->message, sizeof(err->message), "%s", clean);
	free(clean);
	free(text);
	return false;
}
