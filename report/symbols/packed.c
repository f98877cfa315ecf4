#include "symbols/packed.h"

#include "base/alloc.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zstd.h>

enum {
	COMPRESSED_WITH_ZSTD = 2,
	LEAST_STEP = 64 << 10,	/* each step copies the inflater's window */
	LARGEST_STEP = 1 << 30, /* it counts in 32 bits */
};

struct packed packed_find(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(file, name, &header), nullptr);
	Elf64_Chdr unpacked;

	if (!data || !data->d_buf)
		return (struct packed){};
	if (!(header.sh_flags & SHF_COMPRESSED) || data->d_size < sizeof(unpacked))
		return (struct packed){ .bytes = data->d_buf, .byte_count = data->d_size, .size = data->d_size };
	memcpy(&unpacked, data->d_buf, sizeof(unpacked));
	return (struct packed){ .bytes = (uint8_t *)data->d_buf + sizeof(unpacked),
				.byte_count = data->d_size - sizeof(unpacked),
				.compression = unpacked.ch_type,
				.size = unpacked.ch_size };
}

void packed_free(struct packed *packed)
{
	free(packed->inflater);
	packed->inflater = nullptr;
}

static bool inflate_step(struct packed *packed, uint64_t wanted)
{
	if (!packed->inflater) {
		packed->inflater = xmalloc(sizeof(*packed->inflater));
		isal_inflate_init(packed->inflater);
		packed->inflater->crc_flag = ISAL_ZLIB;
		packed->inflater->next_in = (uint8_t *)packed->bytes;
	}

	struct inflate_state *inflater = packed->inflater;
	uint64_t before = packed->done;

	inflater->avail_in = MIN(packed->bytes + packed->byte_count - inflater->next_in, LARGEST_STEP);
	inflater->next_out = packed->out + before;
	inflater->avail_out = MIN(MAX(MIN(wanted, LARGEST_STEP), LEAST_STEP), packed->size - before);
	if (isal_inflate(inflater) != ISAL_DECOMP_OK)
		return false;
	packed->done = (uint64_t)(inflater->next_out - packed->out);
	return packed->done < packed->size ? packed->done > before : inflater->block_state == ISAL_BLOCK_FINISH;
}

static bool unpack_whole(struct packed *packed)
{
	size_t size = packed->done = packed->size;

	if (packed->compression == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(packed->out, size, packed->bytes, packed->byte_count) == size;
	return size == packed->byte_count && memcpy(packed->out, packed->bytes, size);
}

bool packed_reach(struct packed *packed, uint64_t end)
{
	while (!packed->damaged && packed->done < MIN(end, packed->size))
		packed->damaged = packed->compression == ELFCOMPRESS_ZLIB ? !inflate_step(packed, end - packed->done)
									  : !unpack_whole(packed);
	return !packed->damaged;
}
