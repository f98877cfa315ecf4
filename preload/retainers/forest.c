/* Note [The forest stays small]
 * A list or tree would give a holder for each block, so a block joins the nearest holder above it that has its row.
 * Where rows mix at random, paths still multiply: past a limit, new blocks hang directly under their root.
 * A large table would give a root for each word: past a limit, words of one page that lead to one row share a root. */
#include "retainers/forest.h"

#include "file/arena.h"
#include "os/pool.h"
#include "os/random.h"

enum { FIRST_LINKS = 1 << 12, DEEPEST = 64, PLENTY_OF_LINKS = 1 << 18, PLENTY_OF_ROOTS = 1 << 13 };

/* Remembers the holder that a step to `row` leads to. `from` is a holder's ref, or a frame's page. */
struct link {
	uint64_t from;
	uint32_t row, holder;
};

static struct forest {
	struct series records;
	struct link *links;
	size_t link_count, capacity;
	uint32_t last_root, root_count;
	bool failed;
} forest;

static struct raw_holder *holder_at(uint32_t ref)
{
	return arena_at(ref);
}

static struct link *find_link(uint64_t from, uint32_t row)
{
	size_t index = (from * GOLDEN_RATIO + row) * GOLDEN_RATIO >> 32;

	for (;; index++) {
		struct link *link = &forest.links[index & (forest.capacity - 1)];

		if (!link->holder || (link->from == from && link->row == row))
			return link;
	}
}

static bool resize(size_t capacity)
{
	struct link *old = forest.links, *links = pool_take(capacity * sizeof(*links));
	size_t old_capacity = forest.capacity;

	if (!links)
		return false;
	forest.links = links;
	forest.capacity = capacity;
	for (size_t i = 0; old && i < old_capacity; i++)
		if (old[i].holder)
			*find_link(old[i].from, old[i].row) = old[i];
	pool_give(old, old_capacity * sizeof(*old));
	return true;
}

static uint32_t remember(uint64_t from, uint32_t row, uint32_t holder)
{
	if (2 * ++forest.link_count > forest.capacity && !resize(2 * forest.capacity))
		forest.failed = true;
	else
		*find_link(from, row) = (struct link){ from, row, holder };
	return holder;
}

static uint32_t append(struct raw_holder holder)
{
	uint32_t ref = series_append(&forest.records, RAW_HOLDER, &holder, sizeof(holder));

	forest.failed |= !ref;
	return ref;
}

static uint32_t child_of(uint32_t parent, uint32_t row)
{
	return find_link(parent, row)->holder
		       ?: remember(parent, row, append((struct raw_holder){ .parent = parent, .row = row }));
}

static uint32_t place_under(uint32_t parent, uint32_t row)
{
	uint32_t above = parent, depth = 0;

	for (; holder_at(above)->parent; above = holder_at(above)->parent, depth++)
		if (holder_at(above)->row == row)
			return forest.link_count < PLENTY_OF_LINKS ? remember(parent, row, above) : above;
	if (forest.link_count >= PLENTY_OF_LINKS)
		return child_of(above, row);
	return child_of(depth < DEEPEST ? parent : holder_at(parent)->parent, row);
}

static uint32_t count_in(uint32_t holder, uint64_t size)
{
	if (holder) {
		holder_at(holder)->bytes += size;
		holder_at(holder)->count++;
	}
	return holder;
}

uint32_t forest_add(uint32_t parent, uint32_t row, uint64_t size)
{
	return forest.failed ? 0 : count_in(find_link(parent, row)->holder ?: place_under(parent, row), size);
}

static uint32_t root_like(const struct raw_holder *root)
{
	const struct raw_holder *last = forest.last_root ? holder_at(forest.last_root) : nullptr;

	if (!last || last->root != root->root || last->row != root->row || last->thread != root->thread ||
	    last->frame != root->frame) {
		forest.last_root = append(*root);
		forest.root_count++;
	}
	return forest.last_root;
}

uint32_t forest_add_to_root(const struct raw_holder *root, uint32_t row, uint64_t size)
{
	bool shares =
		root->root == RAW_ROOT_GLOBAL && raw_frame_module(root->frame) && forest.root_count >= PLENTY_OF_ROOTS;
	uint64_t page = root->frame & ~(uint64_t)(ARCH_PAGE - 1);
	uint32_t holder = shares ? find_link(page, row)->holder : 0;

	if (holder)
		return count_in(holder, size);
	holder = forest_add(root_like(root), row, size);
	return shares ? remember(page, row, holder) : holder;
}

bool forest_begin(void)
{
	forest = (struct forest){};
	return resize(FIRST_LINKS);
}

bool forest_end(void)
{
	pool_give(forest.links, forest.capacity * sizeof(*forest.links));
	return !forest.failed;
}
