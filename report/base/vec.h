/* A growable array. All zeros is an empty one. Growing moves the items. The macros evaluate `vec` several times.
 *
 *	VEC(struct point) points = {};
 *	vec_push(&points, (struct point){ 1, 2 });
 *	vec_each (point, &points)
 *		draw(point->x, point->y);
 *	vec_free(&points); */
#ifndef PROF_VEC_H
#define PROF_VEC_H

#include <stddef.h>
#include <stdlib.h>

#define VEC(type)                                                                                                      \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

#define vec_item_size(vec) sizeof(typeof(*(vec)->items))

/* Makes room for `total` items. */
#define vec_reserve(vec, total)                                                                                        \
	((total) > (vec)->capacity                                                                                     \
		 ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (total), vec_item_size(vec)))        \
		 : (void)0)

/* Appends a value, whose expression must not itself change the array. */
#define vec_push(vec, ...)                                                                                             \
	(vec_reserve(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

/* Appends zeroed items until there are at least `total`. */
#define vec_extend(vec, total)                                                                                         \
	((total) > (vec)->count                                                                                        \
		 ? (vec_reserve(vec, total), vec_zero((vec)->items, &(vec)->count, (total), vec_item_size(vec)))       \
		 : (void)0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_each(item, vec)                                                                                            \
	for (typeof((vec)->items + 0)(item) = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare) ((vec)->count ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) : (void)0)

#define vec_free(vec) (free((vec)->items), (vec)->items = nullptr, (void)((vec)->count = (vec)->capacity = 0))

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

[[gnu::returns_nonnull]] void *vec_grow(void *items, size_t *capacity, size_t total, size_t item_size);
void vec_zero(void *items, size_t *count, size_t total, size_t item_size);

#endif
