#include "vtab/binary/go_image.h"

#include "vtab/binary/elf_segments.h"

static bool has_go_note(const ElfFile *file) {
  GElf_Phdr segment;
  for (int i = 0; i < MAX_GO_SEGMENTS && gelf_getphdr(file->elf, i, &segment); i++) {
    Elf_Data *notes =
        segment.p_type == PT_NOTE ? elf_data_at(file, segment.p_vaddr, segment.p_filesz, ELF_T_NHDR) : NULL;
    GElf_Nhdr note;
    for (size_t at = 0, name, content; notes && (at = gelf_getnote(notes, at, &note, &name, &content));) {
      if (note.n_namesz >= sizeof "Go" && !memcmp((char *)notes->d_buf + name, "Go", sizeof "Go")) return true;
    }
  }
  return false;
}

bool go_image_open(GoImage *image, const ElfFile *file) {
  if (!file->elf || !(elf_has_section(file, ".noptrdata") || has_go_note(file))) return false;
  *image = (GoImage){file, gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4};
  GElf_Phdr header;
  for (int i = 0; image->segment_count < MAX_GO_SEGMENTS && gelf_getphdr(file->elf, i, &header); i++) {
    if (header.p_type == PT_LOAD) image->segments[image->segment_count++].header = header;
  }
  return true;
}

/* In a program that can be loaded anywhere, some linkers leave a pointer's value only in its relocation. */
static void fill_pointers(const GoImage *image, const GoSegment *segment) {
  const ElfFile *file = image->file;
  GElf_Shdr header;
  Elf_Scn *section = elf_section_named(file, ".rela.dyn", &header);
  Elf_Data *relocations = elf_getdata(section ? section : elf_section_named(file, ".rela", &header), NULL);
  GElf_Rela relocation;
  for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
    uint64_t offset = relocation.r_offset - segment->header.p_vaddr, size = segment->data->d_size;
    if (GELF_R_SYM(relocation.r_info) || offset >= size || size - offset < image->word_size) continue;
    uint8_t *pointer = (uint8_t *)segment->data->d_buf + offset;
    for (size_t byte = 0; byte < image->word_size; byte++) {
      size_t place = file->header.e_ident[EI_DATA] == ELFDATA2MSB ? image->word_size - 1 - byte : byte;
      pointer[place] = (uint8_t)((uint64_t)relocation.r_addend >> 8 * byte);
    }
  }
}

Bytes go_image_from(GoImage *image, uint64_t address) {
  for (GoSegment *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
    const GElf_Phdr *header = &segment->header;
    if (address - header->p_vaddr >= header->p_filesz) continue;
    if (!segment->is_read) {
      segment->is_read = true;
      segment->data = elf_data_at(image->file, header->p_vaddr, header->p_filesz, ELF_T_BYTE);
      if (segment->data && segment->data->d_buf && header->p_flags & PF_W) fill_pointers(image, segment);
    }
    return bytes_from(bytes_of_data(image->file, segment->data), address - header->p_vaddr);
  }
  return (Bytes){(const uint8_t *)"", .failed = true};
}

bool go_image_is_code(const GoImage *image, uint64_t start, uint64_t end) {
  for (const GoSegment *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
    const GElf_Phdr *header = &segment->header;
    if (header->p_flags & PF_X && start >= header->p_vaddr && start <= end && end - header->p_vaddr <= header->p_filesz)
      return true;
  }
  return false;
}
