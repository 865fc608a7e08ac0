#include "vtab/binary/jit_image.h"

#include <gelf.h>

#include "vtab/base/file.h"

enum { LARGEST_PAGE = 64 << 10 };

static FilePart part_of(Elf *elf, uint64_t offset, uint64_t size) {
  size_t count;
  if (!elf || elf_kind(elf) != ELF_K_ELF) return PART_FOREIGN;
  if (elf_getphdrnum(elf, &count) || !count) return PART_OF_ELF;
  FilePart part = PART_FOREIGN;
  GElf_Phdr segment;
  for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++) {
    uint64_t end = segment.p_offset + segment.p_filesz;
    if (segment.p_type != PT_LOAD || offset >= end || offset + size <= segment.p_offset) continue;
    if (segment.p_flags & PF_X && offset + LARGEST_PAGE > segment.p_offset && offset + size < end + LARGEST_PAGE)
      return PART_CODE;
    part = PART_OF_ELF;
  }
  return part;
}

int file_part_at(const SymbolSources *sources, const char *path, uint64_t offset, uint64_t size, FilePart *part) {
  int fd;
  bool is_local;
  *part = PART_UNKNOWN;
  TRY(sources_open(sources, path, &fd, &is_local));
  if (fd < 0) return SQLITE_OK;
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
  *part = part_of(elf, offset, size);
  elf_end(elf);
  file_close(&fd);
  return SQLITE_OK;
}

bool path_is_memory_file(const char *path) { return text_starts_with(path, "/memfd:"); }

bool path_is_runtime_image(const char *path) {
  return text_ends_with(path, ".dll") || text_ends_with(path, ".dll" DELETED_MARK);
}
