#include "vtab/binary/jit_image.h"

#include "vtab/base/file.h"
#include "vtab/binary/elf_search.h"

enum { LARGEST_PAGE = 64 << 10 };

static FilePart part_of(Elf *elf, uint64_t offset, uint64_t size) {
  size_t count;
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

static int read_part(const SymbolSources *sources, const Binary *binary, uint64_t offset, uint64_t size,
                     FilePart *part) {
  ElfFile file = {0};
  int rc = elf_find_code(sources, binary, &file), fd;
  *part = file.elf ? part_of(file.elf, offset, size) : PART_UNKNOWN;
  elf_file_close(&file);
  if (rc || *part != PART_UNKNOWN || binary->build_id || binary->doubt >= DOUBT_REPLACED) return rc;
  bool is_local;
  char magic[SELFMAG];
  TRY(sources_open(sources, binary->path, &fd, &is_local));
  if (fd >= 0 && file_read_at(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) != 0)
    *part = PART_FOREIGN;
  file_close(&fd);
  return SQLITE_OK;
}

int file_parts_find(FileParts *parts, const SymbolSources *sources, const Binary *binary, const Mapping *mapping,
                    FilePart *part) {
  uint64_t size = mapping->end - mapping->start;
  uint64_t identity[] = {(uintptr_t)binary->path,
                         (uintptr_t)binary->build_id,
                         (uintptr_t)binary->found_path,
                         binary->doubt,
                         mapping->offset,
                         size};
  Key key = key_of_bytes(identity, sizeof identity);
  uint32_t known = map_get(parts, key);
  if (known != NO_ID) {
    *part = known;
    return SQLITE_OK;
  }
  TRY(read_part(sources, binary, mapping->offset, size, part));
  return map_put(parts, key, *part);
}

bool path_is_memory_file(const char *path) { return text_starts_with(path, "/memfd:"); }

bool path_is_runtime_image(const char *path) {
  return text_ends_with(path, ".dll") || text_ends_with(path, ".dll" DELETED_MARK);
}
