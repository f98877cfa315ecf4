/* GHC's .prof report, strictly as its tools parse it: they split rows at white space, and allow no other lines. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/pattern.h"
#include "formats/formats.h"
#include "formats/ghc_terms.h"
#include "model/flat.h"

enum column { LABEL, MODULE, SOURCE, COLUMNS };

/* A longer entry pushes the rest of its row along, so that one long name does not pad every row. */
enum { WIDEST_COLUMN = 100 };

struct words {
	char *text[COLUMNS];
	int length[COLUMNS]; /* in characters */
};

struct writer {
	FILE *out;
	const struct profile *profile;
	struct ghc_terms terms;
	bool detailed;
	uint64_t tick_ns;
	struct words *words; /* by centre */
	int width[COLUMNS];
};

static const struct words headings = { { "COST CENTRE", "MODULE", "SRC" }, { 11, 6, 3 } };

/* The UTF-8 length of a character that Haskell takes for a space, or else 0. */
static size_t space_length(const char *text)
{
	static const char *const spaces[] = { " ", "\u00a0", "\u1680", "\u202f", "\u205f", "\u3000" };

	for (size_t i = 0; i < COUNT_OF(spaces); i++)
		if (after_prefix(text, spaces[i]))
			return strlen(spaces[i]);
	return !strncmp(text, "\u2000", 2) && (unsigned char)text[2] <= (unsigned char)"\u200a"[2] ? 3 : 0;
}

/* Semicolons go too: ghc-prof-flamegraph joins names with them. */
static char *one_word(const char *text)
{
	char *word = xstrdup(*text ? text : "_"), *end = word;

	for (const char *next = word; *next;) {
		size_t space = space_length(next);

		*end++ = space ? '_' : *next == ';' ? ',' : *next;
		next += space ? space : 1;
	}
	*end = '\0';
	return word;
}

static const struct words *words_of(struct writer *writer, uint32_t index)
{
	const struct centre *centre = &writer->profile->centres.items[index];
	struct words *words = &writer->words[index];

	if (words->text[LABEL])
		return words;

	char *source = ghc_source(centre);

	words->text[LABEL] = one_word(centre->name);
	words->text[MODULE] = one_word(centre_module(writer->profile, centre)->name);
	words->text[SOURCE] = centre->file ? one_word(source) : xstrdup(source);
	free(source);
	for (int column = 0; column < COLUMNS; column++)
		for (const char *byte = words->text[column]; *byte; byte++)
			words->length[column] += (*byte & 0xc0) != 0x80;
	return words;
}

static void make_room(struct writer *writer, const struct words *words, int indent)
{
	for (int column = 0; column < COLUMNS; column++) {
		int length = words->length[column] + (column == LABEL ? indent : 0);

		if (length > writer->width[column] && length <= WIDEST_COLUMN)
			writer->width[column] = length;
	}
}

static void write_words(const struct writer *writer, const struct words *words, int indent)
{
	static const char blanks[] = { [0 ... WIDEST_COLUMN] = ' ' };

	fprintf(writer->out, "%*s", indent, "");
	for (int column = 0; column < COLUMNS; column++) {
		int padding = writer->width[column] - words->length[column] - (column == LABEL ? indent : 0);

		fputs_unlocked(words->text[column], writer->out);
		fwrite_unlocked(blanks, 1, 1 + (padding > 0 ? padding : 0), writer->out);
	}
}

static void write_share(const struct writer *writer, int width, enum metric metric, uint64_t cost)
{
	uint64_t total = writer->terms.tree->total[metric][ROOT];
	unsigned tenths = total ? (unsigned)(1000.0 * cost / total + 0.5) : 0;

	fprintf(writer->out, "%*u.%u", width - 2, tenths / 10, tenths % 10);
}

static void end_row(const struct writer *writer, uint64_t ticks, uint64_t bytes)
{
	if (writer->detailed)
		fprintf(writer->out, " %6" PRIu64 " %9" PRIu64, ticks, bytes);
	putc('\n', writer->out);
}

static void write_headings(const struct writer *writer, const char *figures)
{
	write_words(writer, &headings, 0);
	fprintf(writer->out, "%s%s\n\n", figures, writer->detailed ? "  ticks     bytes" : "");
}

static void write_summary(const struct writer *writer)
{
	const struct ghc_terms *terms = &writer->terms;
	uint64_t ns = terms->tree->total[terms->time][ROOT];

	fprintf(writer->out, "\t%s Time and Allocation Profiling Report  (Final)\n\n\t   %s\n\n", terms->end_time.text,
		run_main_process(&writer->profile->run)->command);
	fprintf(writer->out, "\ttotal time  = %11.2f secs   (%" PRIu64 " ticks @ %" PRIu64 " us, 1 processor)\n",
		ns / 1e9, ghc_ticks(ns, writer->tick_ns), writer->tick_ns / 1000);
	fprintf(writer->out, "\ttotal alloc = %11s bytes  (excludes profiling overheads)\n\n",
		units_count(terms->tree->total[terms->alloc][ROOT]).text);
}

/* As in GHC, those above 1% are listed. The table must not be empty. */
static bool is_listed(const struct writer *writer, const struct flat *flat, const struct flat_row *row)
{
	const struct ghc_terms *terms = &writer->terms;

	return row == flat->rows.items || writer->profile->query.all ||
	       row->own[terms->time] > terms->tree->total[terms->time][ROOT] / 100 ||
	       row->own[terms->alloc] > terms->tree->total[terms->alloc][ROOT] / 100;
}

static void write_flat_table(struct writer *writer)
{
	const struct ghc_terms *terms = &writer->terms;
	struct flat *flat = flat_build(writer->profile, FLAT_CENTRES, FLAT_EVERY_METRIC);

	if (!flat->rows.count)
		vec_push(&flat->rows, (struct flat_row){ .centre = ROOT });
	vec_each(row, &flat->rows)
		if (is_listed(writer, flat, row))
			make_room(writer, words_of(writer, row->centre), 0);
	write_headings(writer, " %time %alloc");
	vec_each(row, &flat->rows) {
		if (!is_listed(writer, flat, row))
			continue;
		write_words(writer, words_of(writer, row->centre), 0);
		write_share(writer, 6, terms->time, row->own[terms->time]);
		write_share(writer, 7, terms->alloc, row->own[terms->alloc]);
		end_row(writer, ghc_ticks(row->own[terms->time], writer->tick_ns), row->own[terms->alloc]);
	}
	flat_destroy(flat);
}

static void write_tree(struct writer *writer)
{
	const struct tree *tree = writer->terms.tree;
	enum metric time = writer->terms.time, alloc = writer->terms.alloc;
	struct tick_dealer dealer = { .tick_ns = writer->tick_ns };

	for (uint32_t node = ROOT; node < tree->count; node++)
		make_room(writer, words_of(writer, tree->nodes[node].centre), tree->nodes[node].depth);
	fputs("\n\n", writer->out);
	write_words(writer, &(struct words){ .text = { "", "", "" } }, 0);
	fputs("                       individual      inherited\n", writer->out);
	write_headings(writer, "no.         entries  %time %alloc   %time %alloc");
	for (uint32_t node = ROOT; node < tree->count; node++) {
		write_words(writer, words_of(writer, tree->nodes[node].centre), tree->nodes[node].depth);
		fprintf(writer->out, "%-7" PRIu32 " %11" PRIu64, node + 1, tree->own[METRIC_ENTRIES][node]);
		write_share(writer, 7, time, tree->own[time][node]);
		write_share(writer, 7, alloc, tree->own[alloc][node]);
		write_share(writer, 8, time, tree->total[time][node]);
		write_share(writer, 7, alloc, tree->total[alloc][node]);
		end_row(writer, ghc_deal_ticks(&dealer, tree->own[time][node]), tree->own[alloc][node]);
	}
}

bool ghc_write(FILE *out, const struct report *report, struct error *)
{
	const struct profile *profile = report->profile;
	struct writer writer = {
		.out = out, .profile = profile, .terms = ghc_terms(profile), .detailed = report->detailed
	};

	writer.tick_ns = profile->run.period_ns;
	writer.words = xcalloc(profile->centres.count, sizeof *writer.words);
	make_room(&writer, &headings, 0);
	write_summary(&writer);
	write_flat_table(&writer);
	write_tree(&writer);
	for (size_t centre = 0; centre < profile->centres.count; centre++)
		for (int column = 0; column < COLUMNS; column++)
			free(writer.words[centre].text[column]);
	free(writer.words);
	tree_destroy(writer.terms.tree);
	return true;
}
