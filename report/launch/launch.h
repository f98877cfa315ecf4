/* What profrun becomes once it has found its files:
 *
 *	prof-report --profrun LIBRARY REPORT_COMMAND ENVIRONMENT_FD ARGUMENTS...
 *
 * It checks profrun's ARGUMENTS, runs the program with the library, prints the summary and ends as the program did.
 * REPORT_COMMAND is how the user should call prof-report. The descriptor has an empty word and then the environment
 * that profrun was given, each word ending in a zero. */
#ifndef PROF_LAUNCH_H
#define PROF_LAUNCH_H

/* Takes the words after --profrun. Prints its own errors, and returns the exit status. */
int launch_main(int argc, char **argv);

#endif
