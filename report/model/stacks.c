/* Turns a recording's nodes into the profile's stacks: expands inlined functions, applies the filters, and replaces
 * the frames that start a process or a thread with the built-in centres. */
#include "model/load.h"

static uint32_t child_stack(struct loader *loader, uint32_t parent, uint32_t frame)
{
	struct profile *profile = loader->profile;
	uint32_t stack = branches_intern(&loader->stacks, parent, frame, profile->stacks.count);

	if (stack == profile->stacks.count)
		vec_push(&profile->stacks, (struct stack){ parent, frame });
	return stack;
}

static uint32_t frame_centre(const struct loader *loader, uint32_t frame)
{
	return loader->profile->frames.items[frame].centre;
}

static void push_frame(struct loader *loader, struct cursor *cursor, uint32_t frame)
{
	uint8_t filters = loader->facts.items[frame_centre(loader, frame)].filters;

	cursor->filters |= filters;
	cursor->inlined = 0;
	if (!(filters & 1 << FILTER_SUBSUME))
		cursor->stack = child_stack(loader, cursor->stack, frame);
}

static void push_centre(struct loader *loader, struct cursor *cursor, uint32_t centre)
{
	push_frame(loader, cursor, centres_frame(loader, centre));
}

/* Shows main or a thread's routine, unless the next frame is about to. It has no frame if it made a tail call. */
static void push_started(struct loader *loader, struct cursor *cursor, uint32_t next_centre)
{
	if (cursor->started != NONE && cursor->started != next_centre)
		push_centre(loader, cursor, cursor->started);
	cursor->started = NONE;
}

static uint32_t place_centre(const struct loader *loader, uint32_t place)
{
	return loader->places.items[place].centre;
}

static bool is_allocator_module(uint32_t flags)
{
	return (flags & (RAW_ALLOCATOR | RAW_LIBC | RAW_EXECUTABLE)) == RAW_ALLOCATOR;
}

/* Moves to the next mode, and tells whether a frame of such a module is start-up machinery, which is not shown. */
static bool skips(struct cursor *cursor, uint32_t flags)
{
	enum mode mode = cursor->mode;

	switch (mode) {
	case MODE_PROCESS_ENTRY:
	case MODE_EXIT_ENTRY:
		cursor->mode = mode == MODE_PROCESS_ENTRY ? MODE_LOADING : MODE_EXITING;
		return flags & (RAW_EXECUTABLE | RAW_LOADER | RAW_LIBC);
	case MODE_THREAD_ENTRY:
	case MODE_THREAD_START:
		cursor->mode = mode == MODE_THREAD_ENTRY && flags & RAW_LIBC ? MODE_THREAD_START : MODE_PLAIN;
		return flags & RAW_LIBC;
	case MODE_PLAIN:
		if (flags & RAW_LOADER)
			cursor->mode = MODE_LINKING;
		return flags & RAW_LOADER;
	default:
		return flags & (RAW_LOADER | RAW_LIBC);
	}
}

/* exit() and __tls_get_addr() are the program's own doing, though they lie among the frames that are skipped. */
static bool is_shown_anyway(struct merge *merge, enum mode mode, uint64_t word)
{
	if (mode != MODE_PLAIN && mode != MODE_EXITING)
		return false;

	uint32_t centre = place_centre(merge->loader, centres_place(merge, word));

	return merge->loader->facts.items[centre].role == (mode == MODE_PLAIN ? ROLE_TLS : ROLE_EXIT);
}

static void push_call(struct merge *merge, struct cursor *cursor, uint64_t word)
{
	struct loader *loader = merge->loader;
	uint32_t flags = centres_module_flags(merge, raw_frame_module(word));
	enum mode mode = cursor->mode;

	if (skips(cursor, flags) && !is_shown_anyway(merge, mode, word))
		return;

	uint32_t index = centres_place(merge, word), centre = place_centre(loader, index);
	struct place place = loader->places.items[index];
	enum role role = loader->facts.items[centre].role;

	push_started(loader, cursor, centre);
	if (cursor->mode == MODE_LOADING && !is_allocator_module(flags))
		push_centre(loader, cursor,
			    centres_built_in(loader, CENTRE_CAF, centres_module(merge, raw_frame_module(word))));
	cursor->mode = role == ROLE_DLOPEN && flags & RAW_LIBC ? MODE_LOADING : MODE_PLAIN;

	bool enters =
		role == ROLE_ALLOCATOR || role == ROLE_NEW || role == ROLE_NEW_ARRAY || is_allocator_module(flags);

	cursor->in_allocator |= enters;
	if (!enters) {
		cursor->place = index;
		cursor->outside = NONE;
	} else if (cursor->outside == NONE) {
		cursor->outside = cursor->stack;
		cursor->entry = role;
	}
	for (uint32_t i = 0; i < (cursor->mode == MODE_PLAIN ? place.count : 1); i++)
		push_frame(loader, cursor, loader->place_frames.items[place.first + i]);
	if (!enters && cursor->mode == MODE_PLAIN)
		cursor->inlined = smaller(place.count - 1, UINT8_MAX);
}

static void start(struct merge *merge, struct cursor *cursor, uint64_t word)
{
	push_started(merge->loader, cursor, NONE);
	cursor->outside = NONE;
	cursor->in_allocator = false;
	cursor->inlined = 0;
	cursor->mode = raw_frame_value(word) ? MODE_PLAIN : MODE_THREAD_ENTRY;
	if (!raw_frame_value(word))
		return;
	cursor->started = place_centre(merge->loader, centres_place(merge, word));
	if (raw_frame_tag(word) == RAW_TAG_MAIN)
		centres_name_main(merge->loader, cursor->started);
	else
		merge->profile->centres.items[cursor->started].starts_thread = true;
}

static void push_marker(struct loader *loader, struct cursor *cursor, uint32_t centre)
{
	push_started(loader, cursor, NONE);
	push_centre(loader, cursor, centre);
}

/* Takes the inlined functions that were called inside the region off the stack, and puts them back below it. */
static void push_region(struct merge *merge, struct cursor *cursor, uint64_t word)
{
	struct loader *loader = merge->loader;
	struct place place = cursor->inlined ? loader->places.items[cursor->place] : (struct place){};
	uint32_t inside = smaller(cursor->inlined, less(place.count, regions_frames_above(merge, word, place)));
	uint32_t end = place.first + place.count;

	for (uint32_t i = end - inside; i < end; i++)
		if (!(loader->facts.items[frame_centre(loader, loader->place_frames.items[i])].filters &
		      1 << FILTER_SUBSUME))
			cursor->stack = loader->profile->stacks.items[cursor->stack].parent;
	push_marker(loader, cursor, centres_region(loader, recording_text(&merge->recording, raw_frame_value(word))));
	for (uint32_t i = end - inside; i < end; i++)
		push_frame(loader, cursor, loader->place_frames.items[i]);
	cursor->inlined = inside;
}

static void take_note(struct loader *loader, struct cursor *cursor, uint64_t note)
{
	if (note == RAW_NOTE_INIT)
		cursor->mode = MODE_PROCESS_ENTRY;
	if (note == RAW_NOTE_EXIT)
		cursor->mode = MODE_EXIT_ENTRY;
	if (note == RAW_NOTE_CUT) {
		push_marker(loader, cursor, centres_built_in(loader, CENTRE_CUT, ROOT));
		cursor->mode = MODE_PLAIN;
	}
}

static struct cursor advance(struct merge *merge, struct cursor cursor, uint64_t word)
{
	switch (raw_frame_tag(word)) {
	case RAW_TAG_CALL:
		push_call(merge, &cursor, word);
		break;
	case RAW_TAG_MAIN:
	case RAW_TAG_THREAD:
		start(merge, &cursor, word);
		break;
	case RAW_TAG_REGION:
		push_region(merge, &cursor, word);
		break;
	case RAW_TAG_NOTE:
		take_note(merge->loader, &cursor, raw_frame_value(word));
		break;
	default:
		break;
	}
	return cursor;
}

static struct cursor root_cursor(const struct loader *loader)
{
	uint8_t filters = loader->facts.items[ROOT].filters;

	return (struct cursor){
		.stack = ROOT, .outside = NONE, .place = NONE, .started = NONE, .mode = MODE_PLAIN, .filters = filters
	};
}

static struct cursor follow(struct merge *merge, uint32_t node)
{
	const struct raw_node *nodes = merge->recording.nodes.items;

	merge->cursors[0] = root_cursor(merge->loader);
	for (; merge->cursors[node].mode == MODE_UNSEEN; node = nodes[node].parent)
		vec_push(&merge->path, node);

	struct cursor cursor = merge->cursors[node];

	while (merge->path.count) {
		node = merge->path.items[--merge->path.count];
		cursor = merge->cursors[node] = advance(merge, cursor, nodes[node].frame);
	}
	return cursor;
}

struct cursor stacks_find(struct merge *merge, uint32_t node, enum raw_measure measure)
{
	struct loader *loader = merge->loader;
	struct cursor cursor = follow(merge, node);

	push_started(loader, &cursor, NONE);
	if (measure == RAW_HEAP && cursor.outside != NONE)
		cursor.stack = cursor.outside;
	else if (cursor.mode != MODE_PLAIN)
		push_centre(loader, &cursor, centres_built_in(loader, CENTRE_SYSTEM, ROOT));
	else if (measure == RAW_TIME && cursor.in_allocator && merge->profile->query.all)
		push_centre(loader, &cursor, centres_built_in(loader, CENTRE_GC, ROOT));
	return cursor;
}

struct cursor stacks_built_in(struct loader *loader, enum centre_kind kind)
{
	struct cursor cursor = root_cursor(loader);

	if (kind != CENTRE_MAIN)
		push_centre(loader, &cursor, centres_built_in(loader, kind, ROOT));
	return cursor;
}
