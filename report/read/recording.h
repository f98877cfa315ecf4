/* One process image's profile, in memory and made sound. The records are those of layout.h, but every ref has become
 * an index that is in range or NONE, and no chain of parents loops. Counters are as the file has them.
 *
 * Node 0 is the root, and stands in for any node that is missing. A region frame's value is the index of its name. */
#ifndef PROF_RECORDING_H
#define PROF_RECORDING_H

#include "read/chunks.h"

struct recording {
	struct raw_header header;
	bool running;
	struct error damage; /* what is wrong with the file; empty if nothing is */

	VEC(struct raw_string) strings;
	VEC(struct raw_module) modules;
	VEC(struct raw_thread) threads;
	VEC(struct raw_node) nodes;
	VEC(struct raw_row) rows;
	VEC(struct raw_history) history; /* each has a row, as have the ticks */
	VEC(struct raw_tick) ticks;
	VEC(struct raw_census) censuses; /* numbers and times never fall */
	VEC(struct raw_mark) marks;	 /* those still in the mail too */
	VEC(struct raw_holder) holders;	 /* a parent comes first; a root's is NONE */
	struct arena arena;
};

[[nodiscard]] bool recording_read(struct recording *recording, const char *path, struct error *err);
void recording_free(struct recording *recording);

static inline const char *recording_text(const struct recording *recording, uint64_t string)
{
	return string < recording->strings.count ? recording->strings.items[string].bytes : "";
}

#endif
