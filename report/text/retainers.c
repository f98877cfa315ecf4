/* The tree of who holds the heap. */
#include "model/retainers.h"
#include "text/sections.h"

enum { USUAL_RETAINER_ROWS = 40 };

static size_t add_retainers(const struct sheet *sheet, struct table *table, const struct retainers *retainers,
			    double least)
{
	size_t rows = 0;

	for (size_t i = 0; i < retainers->nodes.count;) {
		const struct retainer *node = &retainers->nodes.items[i];

		if ((double)node->retained_bytes < least ||
		    (sheet->metric == METRIC_LOST && !node->depth && !node->lost)) {
			i = node->end;
			continue;
		}
		i++;
		rows++;
		if (!table)
			continue;
		table_text(table, node->label);
		table_indent(table, node->depth);
		table_text(table, node->depth ? units_bytes((double)node->bytes).text : "");
		table_text(table, node->depth ? units_count((double)node->blocks).text : "");
		table_text(table, units_bytes((double)node->retained_bytes).text);
		table_text(table, units_count((double)node->retained_blocks).text);
	}
	return rows;
}

void section_retainers(const struct sheet *sheet)
{
	static const char own[] = "own", retained[] = "retained";
	struct retainers *retainers = retainers_build(sheet->profile);
	double total = (double)sheet->profile->total[sheet->metric], least = total * sheet_threshold(sheet, 0.005);
	struct table table = {};

	while (add_retainers(sheet, nullptr, retainers, least) > sheet_limit(sheet, USUAL_RETAINER_ROWS))
		least = least * 1.25 + 1;
	table_column(&table, "RETAINER, and the sites of what it points to", COLUMN_NAME);
	table_grouped_column(&table, "bytes", own);
	table_grouped_column(&table, "blocks", own);
	table_grouped_column(&table, "bytes", retained);
	table_grouped_column(&table, "blocks", retained);

	size_t rows = add_retainers(sheet, &table, retainers, least);

	sheet_table(sheet, &table);
	if (rows < add_retainers(sheet, nullptr, retainers, 0))
		sheet_say(sheet, "(what retains under %s is left out; --threshold=N shows more)",
			  units_bytes(least).text);
	retainers_destroy(retainers);
}
