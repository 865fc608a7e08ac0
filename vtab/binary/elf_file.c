#include "vtab/binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "vtab/base/bytes.h"
#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

static bool finish_opening(ElfFile *file) {
  if (file->elf && elf_kind(file->elf) == ELF_K_ELF && gelf_getehdr(file->elf, &file->header)) return true;
  elf_file_close(file);
  return false;
}

bool elf_file_open(ElfFile *file, const char *path, Problem *problem, const Job *job) {
  *file = (ElfFile){.fd = file_open_optional(path, job)};
  *problem = file->fd >= 0 ? PROBLEM_DAMAGED : errno == EACCES ? PROBLEM_UNREADABLE : PROBLEM_MISSING;
  if (file->fd < 0) return false;
  elf_version(EV_CURRENT);
  file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
  if (!file->elf) file_close(&file->fd);
  return finish_opening(file);
}

bool elf_file_adopt(ElfFile *file, void *image, size_t size) {
  elf_version(EV_CURRENT);
  *file = (ElfFile){.elf = elf_memory(image, size), .fd = -1, .image = image};
  return finish_opening(file);
}

void elf_file_finish_reading(ElfFile *file) {
  if (!file->elf) return;
  gelf_getphdr(file->elf, 0, &(GElf_Phdr){0});
  if (!file->image) elf_cntl(file->elf, ELF_C_FDDONE);
  file_close(&file->fd);
}

void elf_file_close(ElfFile *file) {
  if (file->elf) file_close(&file->fd);
  elf_end(file->elf);
  sqlite3_free(file->image);
  sqlite3_free(file->path);
  for (uint32_t i = 0; i < file->unpacked.count; i++) sqlite3_free(file->unpacked.items[i]);
  array_free(&file->unpacked);
  *file = (ElfFile){0};
}

const char *elf_section_name(const ElfFile *file, const GElf_Shdr *header) {
  size_t names;
  return elf_getshdrstrndx(file->elf, &names) ? NULL : elf_strptr(file->elf, names, header->sh_name);
}

Elf_Scn *elf_section_named(const ElfFile *file, const char *name, GElf_Shdr *header) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    const char *found = gelf_getshdr(section, header) ? elf_section_name(file, header) : NULL;
    if (found && !strcmp(found, name) && header->sh_type != SHT_NOBITS && header->sh_size) return section;
  }
  return NULL;
}

Elf_Scn *elf_section_of_type(const ElfFile *file, uint32_t type, GElf_Shdr *header) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    if (gelf_getshdr(section, header) && header->sh_type == type && header->sh_size) return section;
  }
  return NULL;
}

void notes_build_id(const void *notes, size_t size, char hex[BUILD_ID_TEXT_SIZE]) {
  for (Bytes in = {notes, size, false, false}; in.left;) {
    uint64_t name_size = bytes_u32(&in);
    uint64_t id_size = bytes_u32(&in);
    uint32_t type = bytes_u32(&in);
    Bytes name = bytes_take(&in, (name_size + 3) / 4, 4);
    Bytes id = bytes_take(&in, id_size, 1);
    if (!in.failed && type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name.at, "GNU", 4)) {
      build_id_to_hex(id.at, id.left, hex);
      return;
    }
    bytes_skip(&in, -id_size % 4);
  }
}

void elf_build_id(const ElfFile *file, char hex[BUILD_ID_TEXT_SIZE]) {
  *hex = '\0';
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; !*hex && (section = elf_nextscn(file->elf, section));) {
    Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
    if (data && data->d_buf) notes_build_id(data->d_buf, data->d_size, hex);
  }
  /* A file may have lost its section headers. */
  GElf_Phdr segment;
  for (int i = 0; !*hex && gelf_getphdr(file->elf, i, &segment); i++) {
    if (segment.p_type != PT_NOTE) continue;
    Elf_Data *data = elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_NHDR);
    if (data && data->d_buf) notes_build_id(data->d_buf, data->d_size, hex);
  }
}

bool build_ids_match(const char *a, const char *b) {
  while (*a && *a == *b) {
    a++;
    b++;
  }
  return !a[strspn(a, "0")] && !b[strspn(b, "0")];
}

bool elf_has_code(const ElfFile *file) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR) return header.sh_type != SHT_NOBITS;
  }
  return true;
}

Elf_Scn *elf_section_maybe_packed(const ElfFile *file, const char *name) {
  GElf_Shdr header;
  char packed_name[32];
  sqlite3_snprintf(sizeof packed_name, packed_name, ".z%s", name + 1);
  Elf_Scn *section = elf_section_named(file, name, &header);
  return section ? section : elf_section_named(file, packed_name, &header);
}

bool elf_is_whole(const ElfFile *file) {
  return !file->header.e_shnum || elf_getscn(file->elf, file->header.e_shnum - 1U);
}

DebugLink elf_debug_link(const ElfFile *file) {
  DebugLink link = {0};
  if (file->elf) link.name = dwelf_elf_gnu_debuglink(file->elf, &link.crc);
  return link;
}

uint32_t elf_file_crc(const ElfFile *file) {
  size_t image_size;
  if (file->image && elf_rawfile(file->elf, &image_size)) return (uint32_t)crc32_z(0, file->image, image_size);
  uint8_t chunk[16 << 10];
  uLong crc = 0;
  ssize_t size;
  for (uint64_t offset = 0; (size = file_read_at(file->fd, chunk, sizeof chunk, offset)) > 0; offset += (uint64_t)size)
    crc = crc32(crc, chunk, (uInt)size);
  return (uint32_t)crc;
}
