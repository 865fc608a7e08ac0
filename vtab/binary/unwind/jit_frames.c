#include "vtab/binary/unwind/jit_frames.h"

#define SECTION_NAMES "\0.eh_frame"

enum { NAMES_SECTION = 1, FRAMES_SECTION, SECTION_COUNT };

/* The unwind data follows this. */
typedef struct {
  Elf64_Ehdr header;
  Elf64_Shdr sections[SECTION_COUNT];
  char names[sizeof SECTION_NAMES];
} Wrapper;

static void put_in_byte_order(void *items, size_t size, Elf_Type type, unsigned order) {
  Elf_Data data = {items, type, EV_CURRENT, size};
  elf64_xlatetof(&data, &data, order);
}

int jit_frames_wrap(const JitDetails *details, ElfFile *file) {
  unsigned char order = details->swap == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? ELFDATA2LSB : ELFDATA2MSB;
  size_t size = sizeof(Wrapper) + details->eh_frame_size;
  Wrapper *wrapper = sqlite3_malloc64(size);
  if (!wrapper) return SQLITE_NOMEM;
  *wrapper = (Wrapper){
      {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT},
       ET_DYN,
       details->machine,
       EV_CURRENT,
       .e_shoff = offsetof(Wrapper, sections),
       .e_ehsize = sizeof(Elf64_Ehdr),
       .e_shentsize = sizeof(Elf64_Shdr),
       .e_shnum = SECTION_COUNT,
       .e_shstrndx = NAMES_SECTION},
      {[NAMES_SECTION] = {0, SHT_STRTAB, .sh_offset = offsetof(Wrapper, names), .sh_size = sizeof SECTION_NAMES},
       [FRAMES_SECTION] = {1, SHT_PROGBITS, SHF_ALLOC, (details->size + 7) / 8 * 8, sizeof(Wrapper),
                           details->eh_frame_size}},
      SECTION_NAMES};
  memcpy(wrapper + 1, details->unwind_data, details->eh_frame_size);
  elf_version(EV_CURRENT);
  put_in_byte_order(&wrapper->header, sizeof wrapper->header, ELF_T_EHDR, order);
  put_in_byte_order(wrapper->sections, sizeof wrapper->sections, ELF_T_SHDR, order);
  return elf_file_adopt(file, wrapper, size) ? SQLITE_OK : SQLITE_NOMEM;
}
