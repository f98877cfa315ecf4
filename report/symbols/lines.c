#include "symbols/lines.h"

struct row {
	Dwarf_Addr address;
	const char *file;
	int line;
	bool ends_sequence, ends_prologue;
};

static struct row row_at(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	struct row row = { .file = dwarf_linesrc(line, nullptr, nullptr) };

	dwarf_lineaddr(line, &row.address);
	dwarf_lineno(line, &row.line);
	dwarf_lineendsequence(line, &row.ends_sequence);
	dwarf_lineprologueend(line, &row.ends_prologue);
	return row;
}

static size_t count_rows_before(Dwarf_Lines *lines, size_t count, Dwarf_Addr address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (row_at(lines, middle).address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* gcc may repeat a function's last row at its very end. libdw sorts that row in among those of the function that
 * starts there, and dwarf_getsrc_die() would take it for one of them. A row that ends a prologue is no leftover. */
static size_t skip_leftover(Dwarf_Lines *lines, size_t count, size_t last)
{
	struct row row = row_at(lines, last);
	size_t first = count_rows_before(lines, count, row.address);

	if (row.ends_prologue || first == 0 || last < first + 2 || !row_at(lines, first).ends_sequence)
		return last;

	struct row previous = row_at(lines, first - 1);

	return previous.file == row.file && previous.line == row.line ? last - 1 : last;
}

Dwarf_Line *lines_find(Dwarf_Die *unit, Dwarf_Addr address)
{
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count) != 0)
		return nullptr;

	size_t after = count_rows_before(lines, count, address + 1);

	if (!after || row_at(lines, after - 1).ends_sequence)
		return nullptr;
	return dwarf_onesrcline(lines, skip_leftover(lines, count, after - 1));
}
