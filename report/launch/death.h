/* A process that a signal kills cannot say so in its profile. Its parent can. */
#ifndef PROF_DEATH_H
#define PROF_DEATH_H

/* Notes that this signal has just ended the profile's first process, or what that had become by exec. */
void death_record(const char *path, int signal_number);

#endif
