#include "vtab/binary/elf_packed.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "vtab/base/pool.h"

enum { COMPRESSED_WITH_ZSTD = 2, LARGEST_MINI_DEBUG_INFO = 256 << 20, BEST_ZLIB_RATIO = 1032 };

/* The amount of output that makes one more thread worth starting. */
enum { THREAD_SHARE = 256 << 10 };

int elf_open_mini_debug_info(const ElfFile *code, ElfFile *symbols) {
  GElf_Shdr header;
  Elf_Data *packed = elf_getdata(elf_section_named(code, MINI_DEBUG_INFO, &header), NULL);
  if (!packed || !packed->d_buf) return SQLITE_OK;
  lzma_stream stream = {.next_in = packed->d_buf, .avail_in = packed->d_size};
  lzma_ret status = lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG_INFO, 0);
  Buffer image = {0};
  while (status == LZMA_OK && image.count < LARGEST_MINI_DEBUG_INFO) {
    if (array_reserve(&image, image.count + packed->d_size)) {
      status = LZMA_MEM_ERROR;
      break;
    }
    stream.next_out = image.items + image.count;
    stream.avail_out = image.capacity - image.count;
    status = lzma_code(&stream, LZMA_FINISH);
    image.count = (uint32_t)stream.total_out;
  }
  lzma_end(&stream);
  if (status == LZMA_STREAM_END) {
    elf_file_adopt(symbols, image.items, image.count);
  } else {
    array_free(&image);
  }
  return status == LZMA_MEM_ERROR ? SQLITE_NOMEM : SQLITE_OK;
}

typedef struct {
  Elf_Scn *section;
  Elf_Data *data;
  const uint8_t *packed;
  size_t packed_size, size;
  void *bytes;
  bool is_zstd, is_unpacked;
} Unpacking;

typedef ARRAY(Unpacking) Unpackings;

static int plan_unpacking(ElfFile *file, Elf_Scn *section, Unpackings *plan) {
  GElf_Shdr header;
  GElf_Chdr packing;
  const char *name = gelf_getshdr(section, &header) ? elf_section_name(file, &header) : NULL;
  if (!name || !text_starts_with(name, ".debug_") || !(header.sh_flags & SHF_COMPRESSED) ||
      !gelf_getchdr(section, &packing) || packing.ch_size > INT32_MAX / 2)
    return SQLITE_OK;
  Elf_Data *data = elf_getdata(section, NULL);
  bool is_zstd = packing.ch_type == COMPRESSED_WITH_ZSTD;
  if (!is_zstd && (packing.ch_type != ELFCOMPRESS_ZLIB || packing.ch_size / BEST_ZLIB_RATIO > data->d_size))
    return SQLITE_OK;
  size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
  TRY(array_reserve(&file->unpacked, file->unpacked.count + 1));
  void *bytes = file->unpacked.items[file->unpacked.count++] = items_new(packing.ch_size, 1);
  if (!bytes) return SQLITE_NOMEM;
  return array_push(plan, (Unpacking){section, data, (const uint8_t *)data->d_buf + skipped, data->d_size - skipped,
                                      packing.ch_size, bytes, is_zstd});
}

static int unpack(void *context, const Chore *chore) {
  Unpacking *part = &((Unpackings *)context)->items[chore->number];
  uLongf size = part->size;
  part->is_unpacked =
      part->is_zstd ? ZSTD_decompress(part->bytes, size, part->packed, part->packed_size) == size
                    : uncompress(part->bytes, &size, part->packed, part->packed_size) == Z_OK && size == part->size;
  return SQLITE_OK;
}

/* A section that does not unpack stays as it is, and counts as missing. */
static void replace_section(const Unpacking *part) {
  GElf_Shdr header;
  if (!part->is_unpacked || !gelf_getshdr(part->section, &header)) return;
  part->data->d_buf = part->bytes;
  part->data->d_type = ELF_T_BYTE;
  part->data->d_size = header.sh_size = part->size;
  header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
  gelf_update_shdr(part->section, &header);
}

int elf_unpack_debug_sections(ElfFile *file, Job *job) {
  Unpackings plan = {0};
  int rc = SQLITE_OK;
  for (Elf_Scn *section = NULL; !rc && (section = elf_nextscn(file->elf, section));)
    rc = plan_unpacking(file, section, &plan);
  size_t size = 0;
  for (uint32_t i = 0; i < plan.count; i++) size += plan.items[i].size;
  if (!rc && plan.count)
    rc =
        pool_run((Chores){&plan, plan.count, .work = unpack, .most_threads = (uint32_t)(size / THREAD_SHARE) + 1}, job);
  for (uint32_t i = 0; i < plan.count; i++) replace_section(&plan.items[i]);
  array_free(&plan);
  return rc;
}
