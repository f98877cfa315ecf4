#include "unit.h"

#include "base/alloc.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"
#include "symbols/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000ULL

static const char *name_at(struct binary *binary, uint64_t address)
{
	return binary_resolve(binary, address).frames[0].function->name;
}

static struct binary_identity vdso_identity(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)

	return (struct binary_identity){ .path = "linux-vdso.so.1",
					 .image = image,
					 .image_size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize };
}

static struct binary *own_binary(struct symbolizer *symbolizer)
{
	struct elf_file file;

	ck_assert(elf_file_open(&file, "/proc/self/exe"));

	struct binary_identity identity = { .path = file.path, .file_size = file.size, .file_mtime_ns = file.mtime_ns };
	struct binary *binary = symbolizer_binary(symbolizer, &identity);

	elf_file_close(&file);
	return binary;
}

START_TEST(every_range_that_holds_an_address_is_found)
{
	struct ranges ranges = {};
	unsigned seed = 1;

	for (uint64_t i = 0; i < 300; i++) {
		uint64_t start = rand_r(&seed) % 2000;

		ranges_add(&ranges, start, start + rand_r(&seed) % (i % 30 ? 8 : 400), i);
	}
	ranges_sort(&ranges);
	for (uint64_t address = 0; address < 2500; address++) {
		uint64_t expected = 0, found = 0;

		vec_each(range, &ranges)
			expected += range->start <= address && address < range->end ? range->value + 1 : 0;
		for (const struct range *at = ranges_find(&ranges, address); at;
		     at = ranges_find_next(&ranges, address, at))
			found += at->value + 1;
		ck_assert_uint_eq(found, expected);
	}
	vec_free(&ranges);
}
END_TEST

START_TEST(a_binary_is_opened_once_and_names_its_functions)
{
	struct symbolizer *symbolizer = symbolizer_create(&(struct symbol_options){});
	struct binary *binary = own_binary(symbolizer);
	uint64_t address = (uintptr_t)add_tests - _r_debug.r_map->l_addr;
	const struct function *function = binary_resolve(binary, address + 1).frames[0].function;

	ck_assert_ptr_eq(own_binary(symbolizer), binary);
	ck_assert_str_eq(function->name, "add_tests");
	ck_assert_str_eq(basename(function->file), "test_symbols.c");
	ck_assert_uint_eq(function->start, address);
	symbolizer_destroy(symbolizer);
}
END_TEST

START_TEST(the_vdso_is_named_from_its_image)
{
	struct symbolizer *symbolizer = symbolizer_create(&(struct symbol_options){});
	struct binary_identity identity = vdso_identity();
	struct binary *vdso = symbolizer_binary(symbolizer, &identity);
	const char *code = dlsym(dlopen(identity.path, RTLD_LAZY | RTLD_NOLOAD), "__vdso_clock_gettime");

	ck_assert_str_eq(name_at(vdso, (uint64_t)(code - (const char *)identity.image)), "clock_gettime");
	ck_assert_ptr_null(binary_warning(vdso));
	symbolizer_destroy(symbolizer);
}
END_TEST

/* The image comes from the profile, so it may be anything. */
START_TEST(a_damaged_image_still_gives_every_address_a_name)
{
	struct binary_identity sound = vdso_identity(), damaged = sound;
	unsigned seed = 1;

	for (int round = 0; round < 400; round++) {
		struct symbolizer *symbolizer = symbolizer_create(&(struct symbol_options){});
		uint8_t *image = memcpy(xmalloc(sound.image_size), sound.image, sound.image_size);

		for (int i = 0; i < round; i++)
			image[rand_r(&seed) % sound.image_size] = (uint8_t)rand_r(&seed);
		damaged.image = image;

		struct binary *binary = symbolizer_binary(symbolizer, &damaged);

		free(image);
		for (uint64_t address = 0; address < sound.image_size; address += 128) {
			if (!*name_at(binary, address))
				ck_abort_msg("no name in round %d", round);
			binary_class_name(binary, address);
			binary_variable_name(binary, address);
		}
		symbolizer_settle_names(symbolizer);
		symbolizer_destroy(symbolizer);
	}
}
END_TEST

START_TEST(generated_code_is_named_by_the_last_line_of_its_own_map)
{
	char folder[] = "/tmp/libprof-test-XXXXXX";
	char *path = xasprintf("%s/perf-77.map", mkdtemp(folder));
	FILE *map = fopen(path, "w");
	struct symbolizer *symbolizer = symbolizer_create(&(struct symbol_options){
		.debug_dirs = (const char *[]){ folder }, .debug_dir_count = 1, .sysroot = folder });
	uint64_t now_ns = (uint64_t)time(nullptr) * NS_PER_SECOND;

	ck_assert_ptr_nonnull(map);
	fputs("1010 20 old\nnonsense\n0x1000 0x20 JS:*new a<b>.js:1\n2000 10 ha", map);
	fflush(map);

	struct binary *jit = symbolizer_jit(symbolizer, 77, now_ns);

	ck_assert_str_eq(name_at(jit, 0x1018), "JS:*new a<b>.js:1");
	ck_assert_str_eq(name_at(jit, 0x1028), "old");
	ck_assert_str_eq(name_at(jit, 0x2000), "[jit]");
	fputs("lf\n", map);
	fclose(map);
	ck_assert_str_eq(name_at(jit, 0x2001), "half");
	ck_assert_str_eq(name_at(symbolizer_jit(symbolizer, 77, now_ns + 3600 * NS_PER_SECOND), 0x1028), "[jit]");
	unlink(path);
	rmdir(folder);
	free(path);
	symbolizer_destroy(symbolizer);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_range_that_holds_an_address_is_found);
	tcase_add_test(tests, a_binary_is_opened_once_and_names_its_functions);
	tcase_add_test(tests, the_vdso_is_named_from_its_image);
	tcase_add_test(tests, a_damaged_image_still_gives_every_address_a_name);
	tcase_add_test(tests, generated_code_is_named_by_the_last_line_of_its_own_map);
}
