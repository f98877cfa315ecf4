#include "model/flat.h"

#include "base/alloc.h"
#include "model/internal.h"

struct builder {
	const struct profile *profile;
	struct flat *flat;
	uint32_t *rows;	 /* by stack */
	bool *outermost; /* by stack: no caller of it has the same row */
};

static uint32_t row_of_frame(struct builder *builder, struct interner *keys, enum flat_key key,
			     const struct frame *frame)
{
	const struct centre *centre = &builder->profile->centres.items[frame->centre];
	uint32_t index = key == FLAT_MODULES ? NONE : frame->centre;
	const char *file = key == FLAT_LINES ? frame->file : key == FLAT_CENTRES ? centre->file : nullptr;
	uint32_t line = key == FLAT_LINES ? frame->line : key == FLAT_CENTRES ? centre->line : 0;
	const uint64_t identity[] = { map_pair(index, centre->module), (uintptr_t)file, line };
	uint32_t row = intern_bytes(keys, identity, sizeof(identity));

	if (row == builder->flat->rows.count)
		vec_push(&builder->flat->rows,
			 (struct flat_row){ .centre = index, .module = centre->module, .file = file, .line = line });
	return row;
}

static void assign_rows(struct builder *builder, enum flat_key key)
{
	const struct profile *profile = builder->profile;
	uint32_t *frame_rows = xcalloc(profile->frames.count, sizeof(*frame_rows));
	struct interner keys = {};

	for (size_t i = 0; i < profile->frames.count; i++)
		frame_rows[i] = row_of_frame(builder, &keys, key, &profile->frames.items[i]);
	builder->rows = xcalloc(profile->stacks.count, sizeof(*builder->rows));
	for (size_t i = 0; i < profile->stacks.count; i++)
		builder->rows[i] = frame_rows[profile->stacks.items[i].frame];
	interner_free(&keys);
	free(frame_rows);
}

/* Walks the stacks depth first, counting how often each row is on the path. */
static void find_outermost(struct builder *builder)
{
	const struct stack *stacks = builder->profile->stacks.items;
	size_t count = builder->profile->stacks.count;
	uint32_t *unvisited = xcalloc(count, sizeof(*unvisited)), *sibling = xcalloc(count, sizeof(*sibling));
	uint32_t *on_path = xcalloc(builder->flat->rows.count, sizeof(*on_path));

	for (uint32_t i = count - 1; i > ROOT; i--) {
		sibling[i] = unvisited[stacks[i].parent];
		unvisited[stacks[i].parent] = i;
	}
	builder->outermost = xcalloc(count, sizeof(*builder->outermost));
	builder->outermost[ROOT] = ++on_path[builder->rows[ROOT]];
	for (uint32_t at = ROOT; at != NONE;) {
		uint32_t child = unvisited[at];

		if (child) {
			unvisited[at] = sibling[child];
			builder->outermost[child] = !on_path[builder->rows[child]]++;
			at = child;
		} else {
			on_path[builder->rows[at]]--;
			at = stacks[at].parent;
		}
	}
	free(on_path);
	free(sibling);
	free(unvisited);
}

struct sums {
	double own, inherited;
};

/* By row. Doubles hold every cost of a real run exactly, and variances too. */
static struct sums *sum_column(const struct builder *builder, enum metric metric, bool variances, double *below)
{
	const struct profile *profile = builder->profile;
	struct sums *sums = xcalloc(builder->flat->rows.count, sizeof(*sums));

	for (size_t i = 0; i < profile->samples.count; i++) {
		double value = variances ? profile->variance[metric][i] : (double)profile->cost[metric][i];

		if (value > 0) {
			sums[builder->rows[profile->samples.items[i].site]].own += value;
			below[profile->samples.items[i].stack] += value;
		}
	}
	for (size_t i = profile->stacks.count; i-- > 0;) {
		if (!(below[i] > 0))
			continue;
		if (builder->outermost[i])
			sums[builder->rows[i]].inherited += below[i];
		if (i != ROOT)
			below[profile->stacks.items[i].parent] += below[i];
		below[i] = 0;
	}
	return sums;
}

static void fill_metric(struct builder *builder, enum metric metric, double *scratch)
{
	struct flat_row *rows = builder->flat->rows.items;
	struct sums *sums = sum_column(builder, metric, false, scratch);

	for (size_t i = 0; i < builder->flat->rows.count; i++) {
		rows[i].own[metric] = whole(sums[i].own);
		rows[i].inherited[metric] = whole(sums[i].inherited);
	}
	free(sums);
	if (metric >= METRIC_CHOICES || !builder->profile->variance[metric])
		return;
	sums = sum_column(builder, metric, true, scratch);
	for (size_t i = 0; i < builder->flat->rows.count; i++) {
		rows[i].own_error[metric] =
			rows[i].own[metric] ? error_bound(builder->profile, metric, sums[i].own) : 0;
		rows[i].inherited_error[metric] =
			rows[i].inherited[metric] ? error_bound(builder->profile, metric, sums[i].inherited) : 0;
		rows[i].own_variance[metric] = (float)sums[i].own;
		rows[i].inherited_variance[metric] = (float)sums[i].inherited;
	}
	free(sums);
}

static bool is_shown(const struct profile *profile, const struct flat_row *row)
{
	for (enum metric metric = 0; metric < METRIC_FLAT_COUNT; metric++)
		if (row->inherited[metric])
			return true;
	return profile->query.all && !profile->modules.items[row->module].binary;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct flat_row *a = left, *b = right;
	const enum metric metrics[] = { *(const enum metric *)context, METRIC_TIME, METRIC_BYTES };

	for (size_t i = 0; i < COUNT_OF(metrics); i++) {
		if (a->own[metrics[i]] != b->own[metrics[i]])
			return COMPARE(b->own[metrics[i]], a->own[metrics[i]]);
		if (a->inherited[metrics[i]] != b->inherited[metrics[i]])
			return COMPARE(b->inherited[metrics[i]], a->inherited[metrics[i]]);
	}
	return a->centre != b->centre ? COMPARE(a->centre, b->centre)
				      : COMPARE(map_pair(a->module, a->line), map_pair(b->module, b->line));
}

struct flat *flat_build(const struct profile *profile, enum flat_key key, uint32_t metrics)
{
	struct flat *flat = xcalloc(1, sizeof(*flat));
	struct builder builder = { .profile = profile, .flat = flat };
	double *scratch = xcalloc(profile->stacks.count, sizeof(*scratch));
	enum metric order = profile->query.metric;
	size_t kept = 0;

	metrics |= METRIC_BIT(order) | METRIC_BIT(METRIC_TIME) | METRIC_BIT(METRIC_BYTES);
	assign_rows(&builder, key);
	find_outermost(&builder);
	for (enum metric metric = 0; metric < METRIC_FLAT_COUNT; metric++)
		if (metrics & METRIC_BIT(metric) && profile_has(profile, metric))
			fill_metric(&builder, metric, scratch);
	/* OVERHEAD_of hangs under MAIN, but is in no total. */
	flat->rows.items[builder.rows[ROOT]].inherited[METRIC_TIME] = profile->total[METRIC_TIME];
	vec_each(row, &flat->rows)
		if (is_shown(profile, row))
			flat->rows.items[kept++] = *row;
	flat->rows.count = kept;
	if (kept)
		qsort_r(flat->rows.items, kept, sizeof(*flat->rows.items), compare_rows, &order);
	free(scratch);
	free(builder.rows);
	free(builder.outermost);
	return flat;
}

void flat_destroy(struct flat *flat)
{
	if (flat)
		vec_free(&flat->rows);
	free(flat);
}
