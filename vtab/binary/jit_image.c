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

static int read_part(const SymbolSources *sources, const char *path, uint64_t offset, uint64_t size, FilePart *part) {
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

int file_parts_find(FileParts *parts, const SymbolSources *sources, const char *path, const Mapping *mapping,
                    FilePart *part) {
  uint64_t size = mapping->end - mapping->start;
  Key key = key_join(key_join(key_of_pointer(path), (Key){mapping->offset}), (Key){size});
  uint32_t known = map_get(parts, key);
  if (known != NO_ID) {
    *part = known;
    return SQLITE_OK;
  }
  TRY(read_part(sources, path, mapping->offset, size, part));
  return map_put(parts, key, *part);
}

bool path_is_memory_file(const char *path) { return text_starts_with(path, "/memfd:"); }

bool path_is_runtime_image(const char *path) {
  return text_ends_with(path, ".dll") || text_ends_with(path, ".dll" DELETED_MARK);
}
