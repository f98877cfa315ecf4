/* The only way to the network: the servers in DEBUGINFOD_URLS, through elfutils' client and its cache. */
#ifndef PROF_DEBUGINFOD_H
#define PROF_DEBUGINFOD_H

#include "symbols/elf_file.h"

/* The path of the binary or of its debug file, for the caller to free; or null. */
char *debuginfod_fetch(struct build_id id, bool debug_file);

/* Why nothing can be fetched, or null. */
const char *debuginfod_obstacle(void);

#endif
