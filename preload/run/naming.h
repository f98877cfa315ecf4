/* The path that a new run wants for its profile: PROF_OUTPUT with its placeholders filled in, or the program's name.
 * Context: inside malloc, once the other settings are read. */
#ifndef PROF_NAMING_H
#define PROF_NAMING_H

const char *naming_profile_path(void); /* null, and a line on stderr, if it is too long */

#endif
