/* A process that a signal kills, or that exits behind libc's back, cannot say so in its profile. Its parent can. */
#ifndef PROF_DEATH_H
#define PROF_DEATH_H

/* Notes how the profile's first process, or what that had become by exec, has just ended, unless it has said so itself.
 * `status` is waitpid()'s. */
void death_record(const char *path, int status);

#endif
