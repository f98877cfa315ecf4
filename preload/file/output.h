/* Creates this process's profile, and harms no other file in doing so.
 * Context: anywhere, on one thread. Each function says on stderr why it failed. */
#ifndef PROF_OUTPUT_H
#define PROF_OUTPUT_H

/* For a new run. Replaces a finished run at `path`; leaves anything else there alone and takes another name.
 * Gives the path that it took, or null. */
const char *output_start_run(const char *path);

/* For a later process of the run whose first profile is `run_path`. */
bool output_join_run(const char *run_path);

#endif
