/* The parts of the page's data. Each adds members to the open object; types.js describes them. */
#ifndef PROF_DATA_H
#define PROF_DATA_H

#include "formats/stream.h"
#include "model/compare.h"
#include "model/report.h"

/* `comparison` is null without a base. With one, the page's centres are its rows. */
void page_write_costs(struct stream *stream, const struct profile *profile, const struct comparison *comparison);
void page_write_timeline(struct stream *stream, const struct profile *profile, const struct comparison *comparison);
void page_write_history(struct stream *stream, const struct report *report);

#endif
