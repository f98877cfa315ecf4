/* The symbolizer by itself, so that tests can ask about any address and not only those that a run happens to hit.
 *
 *	symbolize [-d DEBUG_DIR] [-r SYSROOT] [-n] [-f] [-s] PATH BUILD_ID SIZE MTIME_NS
 *
 * Reads lines of a letter and a hexadecimal address: c(ode), v(table), d(ata) or t(ls). Writes one JSON object. */
#include "symbols/symbols.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/vec.h"

struct question {
	char kind;
	uint64_t address;
};

static json_t *describe_code(struct binary *binary, uint64_t address)
{
	struct source_chain chain = binary_resolve(binary, address);
	json_t *frames = json_array();

	for (const struct source_frame *frame = chain.frames; frame < chain.frames + chain.count; frame++) {
		const struct function *function = frame->function;

		json_array_append_new(frames, json_pack("{si ss ss ss ss? si sI ss? si ss? sb}", "id", function->id,
							"name", function->name, "full", function->full_name, "mangled",
							function->mangled, "declared_in", function->file, "declared_at",
							function->line, "start", (json_int_t)function->start, "file",
							frame->file, "line", frame->line, "type",
							function_allocated_type(function), "plumbing",
							function_only_allocates(function)));
	}
	return frames;
}

static json_t *answer(struct binary *binary, const struct question *question)
{
	if (question->kind == 'c')
		return describe_code(binary, question->address);
	if (question->kind == 'v')
		return json_pack("s?", binary_class_name(binary, question->address));
	return json_pack("s?",
			 (question->kind == 'd' ? binary_variable_name : binary_tls_name)(binary, question->address));
}

static struct symbol_options read_options(int argc, char **argv)
{
	static const char *debug_dir;
	struct symbol_options options = { .debug_dirs = &debug_dir };

	for (int letter; (letter = getopt(argc, argv, "d:r:nfs")) > 0;) {
		debug_dir = letter == 'd' ? optarg : debug_dir;
		options.sysroot = letter == 'r' ? optarg : options.sysroot;
		options.debuginfod |= letter == 'n';
		options.full_names |= letter == 'f';
		options.dwarf_limit |= letter == 's';
	}
	options.debug_dir_count = debug_dir != nullptr;
	return options;
}

static struct binary *open_binary(struct symbolizer *symbolizer, char **words)
{
	uint8_t id[64];
	struct binary_identity identity = { .path = words[0],
					    .build_id = id,
					    .build_id_size = strnlen(words[1], 2 * sizeof(id)) / 2,
					    .file_size = strtoull(words[2], nullptr, 10),
					    .file_mtime_ns = strtoull(words[3], nullptr, 10) };

	for (size_t i = 0; i < identity.build_id_size; i++)
		id[i] = (uint8_t)strtoul((char[]){ words[1][2 * i], words[1][2 * i + 1], '\0' }, nullptr, 16);
	return symbolizer_binary(symbolizer, &identity);
}

int main(int argc, char **argv)
{
	struct symbol_options options = read_options(argc, argv);
	struct symbolizer *symbolizer = symbolizer_create(&options);
	struct binary *binary = open_binary(symbolizer, argv + optind);
	VEC(struct question) questions = {};
	json_t *answers = json_array();

	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		vec_push(&questions, (struct question){ line[0], strtoull(line + 1, nullptr, 16) });
		if (line[0] == 'c')
			binary_resolve(binary, vec_last(&questions)->address);
	}
	symbolizer_settle_names(symbolizer);
	vec_each(question, &questions)
		json_array_append_new(answers, answer(binary, question));

	json_t *result = json_pack("{so ss? ss?}", "answers", answers, "warning", binary_warning(binary), "advice",
				   binary_advice(binary));

	json_dumpf(result, stdout, JSON_COMPACT);
	json_decref(result);
	vec_free(&questions);
	symbolizer_destroy(symbolizer);
	return 0;
}
