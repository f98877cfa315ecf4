#include "stack/tree.h"

#include "stack/modules.h"

uint32_t tree_top;

/* Gives what `link` holds afterwards, which is another thread's node if that came first. */
uint32_t tree_add(struct series *nodes, uint32_t *link, uint32_t parent, uint64_t frame)
{
	const struct raw_node node = { .frame = frame, .parent = parent };
	uint32_t rival = 0;

	modules_publish(raw_frame_module(frame));
	if (lock_attempt == LOCK_REFUSED) /* the module may be missing */
		return 0;

	uint32_t ref = series_append(nodes, RAW_NODE, &node, sizeof(node));

	if (!ref) {
		arena_count_loss(RAW_LOSS_STACKS);
		return 0;
	}
	return __atomic_compare_exchange_n(link, &rival, ref, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE) ? ref : rival;
}
