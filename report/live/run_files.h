/* The files of one run, opened for writing: FILE, and those in FILE.d/ that have its run id. */
#ifndef PROF_RUN_FILES_H
#define PROF_RUN_FILES_H

#include "shared/layout.h"

#include <stdbool.h>

struct error;

struct run_file {
	int fd;
	struct raw_header header; /* a copy */
	bool first, running;
};

typedef void run_file_visitor(const struct run_file *file, void *context);

/* Visits FILE first. Fails if that is no profile that we may change; such files in FILE.d/ are passed over. */
bool run_files_visit(const char *path, run_file_visitor *visit, void *context, struct error *err);

#endif
