/* Brings what the demanglers write to one form, which is libiberty's for C++17. Any text is safe, and each result is
 * for the caller to free. */
#ifndef PROF_REWORD_H
#define PROF_REWORD_H

#define COROUTINE_MARK " [coroutine]"

/* Drops the requires-clause, and gives the parts that a compiler makes of a coroutine's body one name. `is_local`
 * says that the name is of something inside a function, and so goes on after that function's clause. */
char *reword_symbol(const char *name, bool is_local);

/* Of LLVM's demangler: spells lambdas and brackets as libiberty does. */
char *reword_llvm(const char *name);

/* Where the name starts, after any return type. */
const char *reword_skip_return_type(const char *name);

#endif
