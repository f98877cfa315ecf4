/* Stops recording before the program installs a seccomp filter under which our system calls would kill it.
 * Context: ordinary. */
#ifndef PROF_SECCOMP_H
#define PROF_SECCOMP_H

/* The arguments of prctl(PR_SET_SECCOMP). */
void seccomp_before(unsigned long mode, const void *filter);

/* syscall(), by which libseccomp comes. */
long seccomp_watch_syscall(long number, long a, long b, long c, long d, long e, long f);

#endif
