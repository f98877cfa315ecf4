/* GHC's heap profile, as hp2ps reads it. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "formats/formats.h"
#include "model/history.h"
#include "text/columns.h"
#include "text/units.h"

enum {
	USUAL_BANDS = 100,    /* hp2ps draws 20, and chooses them itself */
	USUAL_LABEL = 50,     /* the key takes its room from the plot */
	LONGEST_LABEL = 1000, /* hp2ps refuses 5,000 bytes */
	LONGEST_JOB = 60,
};

static bool is_keyword(const char *label)
{
	static const char *const keywords[] = { "JOB",	"DATE",		"SAMPLE_UNIT", "VALUE_UNIT",
						"MARK", "BEGIN_SAMPLE", "END_SAMPLE",  "OTHER" };

	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (!strcmp(label, keywords[i]))
			return true;
	return false;
}

/* hp2ps knows a band by its label alone, so a number keeps apart those that might be alike. */
static char *label_of(const struct band *band, enum by by, size_t width)
{
	if (band->other)
		return xstrdup("(rest)");

	char *fitted = columns_fit(band->label, width, by == BY_STACK ? CUT_END : CUT_MIDDLE);
	bool plain = by != BY_STACK && !strcmp(fitted, band->label) && *fitted && *fitted != '"' && !is_keyword(fitted);
	char *label = plain ? xstrdup(fitted) : xasprintf("(%" PRIu32 ")%s", band->id, fitted);

	for (char *at = label; (at = strchr(at, ' '));)
		*at = '_';
	free(fitted);
	return label;
}

static void write_heading(FILE *out, const struct run *run)
{
	char *job = columns_fit(run_main_process(run)->command, LONGEST_JOB, CUT_END);

	fputs("JOB \"", out);
	for (const char *at = job; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at == '\\' ? '/' : *at, out); /* hp2ps copies it into a PostScript string as it is */
	}
	fprintf(out, "\"\nDATE \"%s\"\nSAMPLE_UNIT \"seconds\"\nVALUE_UNIT \"bytes\"\n",
		units_date(run->start_unix_ns).text);
	free(job);
}

static void write_time(FILE *out, const char *keyword, uint64_t time_ns)
{
	fprintf(out, "%s %.6f\n", keyword, (double)time_ns / 1e9);
}

static void write_samples(FILE *out, const struct profile *profile, const struct series *series, char *const *labels)
{
	size_t moments = profile->moments.count, mark = 0;

	for (size_t moment = 0; moment < moments; moment++) {
		uint64_t time_ns = profile->moments.items[moment].time_ns;

		for (; mark < profile->marks.count && profile->marks.items[mark].time_ns <= time_ns; mark++)
			write_time(out, "MARK", profile->marks.items[mark].time_ns);
		write_time(out, "BEGIN_SAMPLE", time_ns);
		for (size_t band = 0; band < series->bands->rows.count; band++)
			if (series->values[band * moments + moment])
				fprintf(out, "%s\t%" PRIu64 "\n", labels[band],
					series->values[band * moments + moment]);
		write_time(out, "END_SAMPLE", time_ns);
	}
}

bool hp_write(FILE *out, const struct report *report, struct error *)
{
	const struct profile *profile = report->profile;
	size_t usual_bands = profile->query.all ? 0 : USUAL_BANDS, width = report->width ? report->width : USUAL_LABEL;
	struct series *series = series_build(profile, profile->query.by, report->top ? report->top : usual_bands);
	size_t count = series->bands->rows.count;
	char **labels = xcalloc(count, sizeof(*labels));

	for (size_t i = 0; i < count; i++)
		labels[i] = label_of(&series->bands->rows.items[i], profile->query.by, MIN(width, LONGEST_LABEL));
	write_heading(out, &profile->run);
	write_samples(out, profile, series, labels);
	for (size_t i = 0; i < count; i++)
		free(labels[i]);
	free(labels);
	series_destroy(series);
	return true;
}
