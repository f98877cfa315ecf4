/* The one place that makes untrusted bytes fit to show. */
#ifndef PROF_CLEAN_H
#define PROF_CLEAN_H

/* A copy, for the caller to free, that is valid UTF-8 on one line. Stray bytes, control characters and characters that
 * reorder text are spelt out as `\n`, `\t` or `\x1b`, so different names stay different. Clean text is unchanged. */
[[gnu::returns_nonnull]] char *clean_text(const char *text);
bool text_is_clean(const char *text);

/* The same for one word of a command: a shell reads it back as the very bytes. Plain words get no quotes. */
[[gnu::returns_nonnull]] char *clean_shell_word(const char *word);

#endif
