/* Names of regions and calls, each stored once in the profile.
 * Context: inside malloc. */
#ifndef PROF_NAMES_H
#define PROF_NAMES_H

#include <stdint.h>

uint32_t names_intern(const char *name); /* the string's ref, or 0 */
void names_forget(void);		 /* after fork */

#endif
