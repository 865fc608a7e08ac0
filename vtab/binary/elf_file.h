/* An open ELF file, and the few questions about it that several readers ask. */
#pragma once

#include <gelf.h>

#include "vtab/base/array.h"
#include "vtab/base/job.h"
#include "vtab/binary/problem.h"

/* Zero-initialise for no file. */
typedef struct {
  Elf *elf;
  int fd;
  void *image; /* owned, where the file is in memory; `fd` is then -1 or that of its archive */
  GElf_Ehdr header;
  char *path;             /* owned, or NULL */
  ARRAY(void *) unpacked; /* the buffers of sections that were decompressed */
} ElfFile;

static inline const char *elf_file_name(const ElfFile *file) { return file->path ? file->path : "[vdso]"; }

/* Whether the file has the other byte order than this machine. */
static inline bool elf_needs_swap(const ElfFile *file) {
  return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* On failure, sets *problem to missing, unreadable or damaged. */
bool elf_file_open(ElfFile *file, const char *path, Problem *problem, const Job *job);

/* Opens a file that is in memory. It takes ownership of `image`, which is from SQLite's allocator, even if it fails. */
bool elf_file_adopt(ElfFile *file, void *image, size_t size);

/* Closes the descriptor. The segments, and the sections that were read, stay usable. */
void elf_file_finish_reading(ElfFile *file);

void elf_file_close(ElfFile *file);

static inline bool elf_has_sections(const ElfFile *file) { return elf_nextscn(file->elf, NULL); }

/* NULL if it cannot be read. */
const char *elf_section_name(const ElfFile *file, const GElf_Shdr *header);

/* The first section of that name, or of that type; NULL if there is none or it is empty in this file. */
Elf_Scn *elf_section_named(const ElfFile *file, const char *name, GElf_Shdr *header);
Elf_Scn *elf_section_of_type(const ElfFile *file, uint32_t type, GElf_Shdr *header);

/* The file's build id as hex, cut to the 20 bytes that perf keeps; "" if there is none. */
void elf_build_id(const ElfFile *file, char hex[BUILD_ID_TEXT_SIZE]);

/* Like elf_build_id, from bare notes in this machine's byte order, such as the running kernel's. It leaves `hex`
 * unchanged if they have no build id. */
void notes_build_id(const void *notes, size_t size, char hex[BUILD_ID_TEXT_SIZE]);

/* Whether two hex build ids agree, given that old recordings pad short ones with zeros. */
bool build_ids_match(const char *a, const char *b);

/* False for a debug file, which keeps the addresses of the code but not its bytes or offsets. */
bool elf_has_code(const ElfFile *file);

/* Like elf_section_named, but for ".debug_x" it also finds the older compressed form, ".zdebug_x". */
Elf_Scn *elf_section_maybe_packed(const ElfFile *file, const char *name);

static inline bool elf_has_section(const ElfFile *file, const char *name) {
  return elf_section_maybe_packed(file, name);
}

/* False for a file that was cut short: its section headers come last. */
bool elf_is_whole(const ElfFile *file);

typedef struct {
  const char *name; /* borrowed; NULL if the file has no .gnu_debuglink */
  uint32_t crc;
} DebugLink;

DebugLink elf_debug_link(const ElfFile *file);
uint32_t elf_file_crc(const ElfFile *file);
