/* The two steps of profrun that a shell cannot take. ARGUMENTS are profrun's own.
 *
 * prof-report --profrun start LIBRARY SCRATCH ARGUMENTS...
 *	Checks the options and the program, makes the directory SCRATCH and becomes the program. Its environment is the
 *	one that profrun was given, before the shell changed it, with the library and the options added.
 *
 * prof-report --profrun finish STATUS SCRATCH ARGUMENTS...
 *	Removes SCRATCH, and records a death by signal. Prints that signal or 0 and then, on a second line, the profile
 *	to sum up, if there is one. */
#ifndef PROF_LAUNCH_H
#define PROF_LAUNCH_H

/* Takes the words after --profrun. Prints its own errors, and returns the exit status. */
int launch_main(int argc, char **argv);

#endif
