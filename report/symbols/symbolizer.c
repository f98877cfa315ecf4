/* The table of binaries. */
#include "symbols/binary.h"

#include "base/alloc.h"

#include <string.h>

struct symbolizer *symbolizer_create(const struct symbol_options *options)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	elf_version(EV_CURRENT);
	symbolizer->options = *options;
	return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec_each(binary, &symbolizer->binaries)
		binary_close(*binary);
	vec_free(&symbolizer->binaries);
	vec_free(&symbolizer->functions);
	interner_free(&symbolizer->binary_keys);
	interner_free(&symbolizer->function_keys);
	interner_free(&symbolizer->texts);
	arena_free(&symbolizer->arena);
	free(symbolizer);
}

/* A new one has no name yet. */
static struct binary *binary_for(struct symbolizer *symbolizer, const void *key, size_t key_size)
{
	uint32_t id = intern_bytes(&symbolizer->binary_keys, key, key_size);

	if (id == symbolizer->binaries.count) {
		struct binary *binary = arena_alloc(&symbolizer->arena, sizeof(*binary));

		binary->symbolizer = symbolizer;
		binary->id = id;
		binary->slots.file = &binary->file;
		vec_push(&symbolizer->binaries, binary);
	}
	return symbolizer->binaries.items[id];
}

static uint32_t bytes_id(struct symbolizer *symbolizer, const void *bytes, size_t size)
{
	return intern_bytes(&symbolizer->texts, size ? bytes : "", size);
}

struct binary *symbolizer_binary(struct symbolizer *symbolizer, const struct binary_identity *identity)
{
	struct interner *texts = &symbolizer->texts;
	uint32_t path = intern_id(texts, identity->path);
	uint32_t build_id = bytes_id(symbolizer, identity->build_id, identity->build_id_size);
	uint32_t image = bytes_id(symbolizer, identity->image, identity->build_id_size ? 0 : identity->image_size);
	const uint64_t key[] = { path, build_id, image, identity->build_id_size ? 0 : identity->file_size,
				 identity->build_id_size ? 0 : identity->file_mtime_ns };
	struct binary *binary = binary_for(symbolizer, key, sizeof(key));

	if (binary->name)
		return binary;
	binary->identity = *identity;
	binary->identity.path = interned_text(texts, path);
	binary->identity.build_id = (const uint8_t *)interned_text(texts, build_id);
	if (identity->image)
		binary->identity.image = arena_copy(&symbolizer->arena, identity->image, identity->image_size);
	binary->name = identity->image ? "[vdso]" : basename(binary->identity.path);
	return binary;
}

struct binary *symbolizer_jit(struct symbolizer *symbolizer, uint32_t pid, uint64_t start_unix_ns)
{
	const uint64_t key[] = { pid, start_unix_ns };
	struct binary *binary = binary_for(symbolizer, key, sizeof(key));

	binary->name = binary->identity.path = "[jit]";
	binary->jit.pid = pid ?: NONE;
	binary->jit.start_unix_ns = start_unix_ns;
	return binary;
}

const char *binary_name(const struct binary *binary)
{
	return binary->name;
}

const char *binary_path(const struct binary *binary)
{
	return binary->identity.path;
}
