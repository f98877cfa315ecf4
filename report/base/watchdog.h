/* Gives up on a call into a library that has no limit of its own, and that some inputs keep busy for ever.
 * The first use takes SIGVTALRM and its timer for good. One thread, and one call at a time. */
#ifndef PROF_WATCHDOG_H
#define PROF_WATCHDOG_H

/* Returns false if the work was left unfinished, after some 30 ms of CPU time; what it had allocated is then lost.
 * It is left only from code that is linked into this program, and so never from inside malloc. */
[[nodiscard]] bool watchdog_run(void (*work)(void *context), void *context);

/* For the work itself: makes watchdog_run() return false now. */
[[noreturn]] void watchdog_give_up(void);

#endif
