/* Whether the loader will put the library into a program. It ignores LD_PRELOAD in silence where it cannot. */
#ifndef PROF_LAUNCH_TARGET_H
#define PROF_LAUNCH_TARGET_H

struct error;

/* Looks `program` up as execvp() does. What cannot be found or read passes, so that exec gives the verdict. */
[[nodiscard]] bool target_check(const char *program, struct error *err);

#endif
