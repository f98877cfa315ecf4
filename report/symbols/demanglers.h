/* The demanglers of libiberty and LLVM, made safe for any text. Alone, they overflow the stack on a deep symbol, and
 * never finish one whose every part refers twice to the part before: 700 bytes can stand for exabytes.
 * Each result is for the caller to free, or null if the text is not understood or is too much. */
#ifndef PROF_DEMANGLERS_H
#define PROF_DEMANGLERS_H

enum gnu_form { GNU_SIGNATURE, GNU_NAME_ALONE, GNU_TYPE }; /* a signature has no return type */

char *demanglers_gnu(const char *text, enum gnu_form form);
char *demanglers_llvm(const char *text);
char *demanglers_rust(const char *text);

#endif
