#include "run/lineage.h"

#include "os/lasting.h"
#include "os/proc.h"
#include "os/text.h"
#include "run/settings.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static uint64_t output_hash(void)
{
	const char *output = proc_variable(OPTIONS_PREFIX "OUTPUT") ?: "";

	return text_hash(output, strlen(output), 0);
}

/* PROF_RUN is ID:WARY:HASH:PATH. A descendant that is given another PROF_OUTPUT is meant to start a run of its own. */
bool lineage_join(void)
{
	const char *run = proc_variable(LINEAGE_VARIABLE);
	uint64_t wary, hash;

	if (!run || *(run = text_read_number(run, 16, &settings.run_id)) != ':' ||
	    *(run = text_read_number(run + 1, 16, &wary)) != ':' ||
	    *(run = text_read_number(run + 1, 16, &hash)) != ':' ||
	    (hash != output_hash() && proc_variable(OPTIONS_PREFIX "OUTPUT")))
		return false;
	if (settings.run_id && wary && sys(prctl, PR_GET_SECCOMP) != 0)
		settings.run_id = 0;
	settings.path = lasting_copy(run + 1, strlen(run + 1));
	return settings.path;
}

/* Some programs look for the auxiliary vector after the end of the environment. */
static const Elf64_auxv_t *auxiliary_vector(size_t *size)
{
	char **after = proc_environment();

	while (*after)
		after++;
	while (!*after) /* unsetenv() leaves more than one null */
		after++;

	const Elf64_auxv_t *first = (const void *)after, *last = first;

	while (last->a_type != AT_NULL)
		last++;
	*size = (size_t)(last + 1 - first) * sizeof(*first);
	return first;
}

void lineage_announce(void)
{
	const char *path = settings.path ?: "";
	size_t count = 0, size = strlen(path) + 64, vector_size;

	while (environ && environ[count])
		count++;
	if (settings.descendant || !count)
		return;

	const Elf64_auxv_t *vector = auxiliary_vector(&vector_size);
	char **larger = lasting_take((count + 2) * sizeof(char *) + vector_size + size), **end = larger;

	if (!larger)
		return;

	struct text entry = text_in((char *)(larger + count + 2) + vector_size, size);

	text_add(&entry, LINEAGE_VARIABLE "=");
	text_add_number(&entry, settings.run_id, 16);
	text_add(&entry, ":0:");
	text_add_number(&entry, output_hash(), 16);
	text_add(&entry, ":");
	text_add(&entry, path);
	for (size_t i = 0; i < count; i++)
		if (!proc_value_if_named(environ[i], LINEAGE_VARIABLE))
			*end++ = environ[i];
	*end = entry.start;
	memcpy(end + 2, vector, vector_size);
	environ = larger;
}

/* It is changed in place, so that copies of the list see that too. */
static char *current_value(void)
{
	return (char *)proc_variable_in(environ, LINEAGE_VARIABLE);
}

void lineage_close(void)
{
	char *id = current_value();

	if (id)
		memset(id, '0', strcspn(id, ":"));
}

void lineage_close_to_filtered(void)
{
	char *id = current_value(), *wary = id ? strchr(id, ':') : nullptr;

	if (wary && wary[1])
		wary[1] = '1';
}
