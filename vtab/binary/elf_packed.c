#include "vtab/binary/elf_packed.h"

#include <lzma.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2, LARGEST_MINI_DEBUG_INFO = 256 << 20 };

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

/* A section that does not unpack stays as it is, and counts as missing. */
static int unpack_section(ElfFile *file, Elf_Scn *section) {
  GElf_Shdr header;
  GElf_Chdr packing;
  if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section, &packing) ||
      packing.ch_type != COMPRESSED_WITH_ZSTD || packing.ch_size > INT32_MAX / 2)
    return SQLITE_OK;
  Elf_Data *data = elf_getdata(section, NULL);
  size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
  TRY(array_reserve(&file->unpacked, file->unpacked.count + 1));
  void *bytes = file->unpacked.items[file->unpacked.count++] = items_new(packing.ch_size, 1);
  if (!bytes) return SQLITE_NOMEM;
  if (ZSTD_decompress(bytes, packing.ch_size, (char *)data->d_buf + skipped, data->d_size - skipped) != packing.ch_size)
    return SQLITE_OK;
  data->d_buf = bytes;
  data->d_type = ELF_T_BYTE;
  data->d_size = header.sh_size = packing.ch_size;
  header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
  gelf_update_shdr(section, &header);
  return SQLITE_OK;
}

int elf_unpack_zstd_sections(ElfFile *file) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) TRY(unpack_section(file, section));
  return SQLITE_OK;
}
