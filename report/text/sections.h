/* The sections that text reports are made of. Each begins with an empty line, or prints nothing if it has nothing. */
#ifndef PROF_SECTIONS_H
#define PROF_SECTIONS_H

#include "model/flat.h"
#include "text/sheet.h"

/* heading.c */
void section_title(const struct sheet *sheet, const char *title);
void section_totals(const struct sheet *sheet);

/* notes.c */
void section_warnings(const struct sheet *sheet);
void section_notes(const struct sheet *sheet);

/* processes.c */
void section_processes(const struct sheet *sheet);

/* flat.c */
void section_flat(const struct sheet *sheet, const struct flat *flat, enum flat_key key);
void section_regions(const struct sheet *sheet, const struct flat *flat);
void section_ranks(const struct sheet *sheet, const struct flat *flat);

/* calls.c */
void section_calls(const struct sheet *sheet);
void section_callers(const struct sheet *sheet);

/* source.c; `lines` is by FLAT_LINES */
void section_source(const struct sheet *sheet, const struct flat *lines);

/* breakdown.c */
void section_bands(const struct sheet *sheet);
void section_ages(const struct sheet *sheet);
void section_growth(const struct sheet *sheet);

/* retainers.c */
void section_retainers(const struct sheet *sheet);

/* rss.c */
void section_rss(const struct sheet *sheet);
void section_rss_advice(const struct sheet *sheet);

/* changes.c */
void section_changes(const struct sheet *sheet);

#endif
