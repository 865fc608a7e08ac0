#include "vtab/binary/elf_segments.h"

enum { SMALLEST_PAGE = 4 << 10, LARGEST_PAGE = 64 << 10, MOST_SEGMENTS = 256 };

static bool next_load(const ElfFile *file, int *index, GElf_Phdr *segment) {
  while (*index < MOST_SEGMENTS && gelf_getphdr(file->elf, (*index)++, segment)) {
    if (segment->p_type == PT_LOAD) return true;
  }
  return false;
}

bool elf_segment_at(const ElfFile *file, uint64_t address, GElf_Phdr *segment) {
  for (int i = 0; next_load(file, &i, segment);) {
    if (address - segment->p_vaddr < segment->p_filesz) return true;
  }
  return false;
}

Elf_Data *elf_data_at(const ElfFile *file, uint64_t address, uint64_t size, Elf_Type type) {
  GElf_Phdr segment;
  if (!size || !elf_segment_at(file, address, &segment)) return NULL;
  uint64_t skipped = address - segment.p_vaddr;
  if (size > segment.p_filesz - skipped) return NULL;
  return elf_getdata_rawchunk(file->elf, (int64_t)(segment.p_offset + skipped), size, type);
}

static uint64_t round_down(uint64_t value, uint64_t unit) { return value - value % unit; }

/* An address and its offset in the file differ by a multiple of this. */
static uint64_t alignment_of(const GElf_Phdr *segment) { return MAX(segment->p_align, SMALLEST_PAGE); }

static uint64_t mapped_size(const GElf_Phdr *segment, uint64_t page) {
  return round_down(segment->p_vaddr % page + segment->p_memsz + page - 1, page);
}

/* Recordings do not give the page size, so this steps through the sizes that suit the segment and the mapping. Start
 * with *page at 0. */
static bool next_page_size(const GElf_Phdr *segment, const Mapping *mapping, uint64_t *page) {
  *page = *page ? *page * 4 : SMALLEST_PAGE;
  if (*page == SMALLEST_PAGE) return true;
  return *page <= MIN(alignment_of(segment), LARGEST_PAGE) &&
         !((mapping->start | mapping->end | mapping->offset) % *page);
}

typedef enum { FIT_NONE, FIT_LOOSE, FIT_EXACT } Fit;

/* How well a mapping matches a segment. The match may be loose, because mprotect splits a mapping, and because a loader
 * first maps one region that has room for all the segments. */
static Fit fit_of(const GElf_Phdr *segment, const Mapping *mapping) {
  uint64_t size = mapping->end - mapping->start;
  Fit fit = FIT_NONE;
  for (uint64_t page = 0; next_page_size(segment, mapping, &page);) {
    uint64_t skipped = mapping->offset - round_down(segment->p_offset, page), whole = mapped_size(segment, page);
    if (!skipped && size == whole) return FIT_EXACT;
    if (!skipped || (skipped < whole && size <= whole - skipped)) fit = FIT_LOOSE;
  }
  return fit;
}

bool elf_could_map(const ElfFile *file, uint64_t offset, uint64_t size) {
  GElf_Phdr segment, last = {0}, first = {0};
  for (int i = 0; next_load(file, &i, &segment); last = segment) {
    if (!first.p_type) first = segment;
    if (segment.p_flags & PF_X && fit_of(&segment, &(Mapping){0, size, offset}) == FIT_EXACT) return true;
  }
  first.p_memsz = last.p_vaddr + last.p_memsz - first.p_vaddr;
  return first.p_flags & PF_X && fit_of(&first, &(Mapping){0, size, offset}) == FIT_EXACT;
}

/* Collects candidates for an address, and notes whether they disagree. */
typedef struct {
  uint64_t address;
  bool is_found, is_ambiguous;
} Answers;

static void answers_add(Answers *answers, uint64_t address) {
  answers->is_ambiguous |= answers->is_found && answers->address != address;
  answers->is_found = true;
  answers->address = address;
}

/* A mapping of exactly the segment's size starts at the segment's first page, whatever its offset in the file was. */
static void answer_by_size(const GElf_Phdr *segment, const Mapping *mapping, uint64_t rel_pc, Answers *answers) {
  for (uint64_t page = 0; next_page_size(segment, mapping, &page);) {
    uint64_t start = round_down(segment->p_vaddr, page);
    if (mapped_size(segment, page) == mapping->end - mapping->start &&
        (start - mapping->offset) % alignment_of(segment) == 0)
      answers_add(answers, start + rel_pc - mapping->offset);
  }
}

/* A debug file from objcopy keeps the addresses and sizes of the segments, but not their offsets. Linkers put each
 * segment at the first offset that its alignment allows, so the offsets can be worked out and then checked against the
 * mapping. */
static bool address_in_debug_file(const ElfPair *pair, const Mapping *mapping, uint64_t rel_pc, uint64_t *address) {
  const ElfFile *file = &pair->symbols;
  Answers answers = {0};
  GElf_Phdr segment;
  uint64_t end = 0;
  for (int i = 0; next_load(file, &i, &segment);) {
    if (file->header.e_type == ET_EXEC) { /* it ran where it was linked to */
      *address = mapping->start + rel_pc - mapping->offset;
      if (*address - segment.p_vaddr < segment.p_memsz) return true;
      continue;
    }
    bool is_code = segment.p_flags & PF_X, keeps_offset = is_code && segment.p_filesz == segment.p_memsz;
    if (!keeps_offset) segment.p_offset = end + (segment.p_vaddr - end) % alignment_of(&segment);
    end = segment.p_offset + MIN(segment.p_memsz, pair->bss_address - segment.p_vaddr);
    if (!is_code) continue;
    Fit fit = rel_pc - segment.p_offset < segment.p_memsz ? fit_of(&segment, mapping) : FIT_NONE;
    *address = rel_pc - segment.p_offset + segment.p_vaddr;
    if (fit == FIT_EXACT) return true;
    if (fit == FIT_LOOSE) answers_add(&answers, *address);
    answer_by_size(&segment, mapping, rel_pc, &answers);
  }
  *address = answers.address;
  return answers.is_found && !answers.is_ambiguous;
}

/* perf inject --jit maps just a file's .text, its first section. Before 6.0 it wrote no segments, and 6.0 recorded the
 * wrong offset. */
static bool address_in_injected_file(const ElfFile *file, const Mapping *mapping, uint64_t rel_pc, uint64_t *address) {
  GElf_Shdr text;
  if (!elf_section_named(file, ".text", &text)) return false;
  *address = text.sh_addr + rel_pc - mapping->offset;
  return rel_pc - mapping->offset < text.sh_size;
}

static bool address_by_sections(const ElfFile *file, uint64_t rel_pc, uint64_t *address) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR)) continue;
    *address = rel_pc - header.sh_offset + header.sh_addr;
    if (rel_pc - header.sh_offset < header.sh_size) return true;
  }
  return false;
}

bool elf_address_of(const ElfPair *pair, const Mapping *mapping, uint64_t rel_pc, uint64_t *address) {
  const ElfFile *code = &pair->code;
  if (!code->elf) return address_in_debug_file(pair, mapping, rel_pc, address);
  if (pair->is_injected) return address_in_injected_file(code, mapping, rel_pc, address);
  if (!code->header.e_phnum && code->header.e_type != ET_REL) return address_by_sections(code, rel_pc, address);
  GElf_Phdr segment;
  for (int i = 0; next_load(code, &i, &segment);) {
    *address = rel_pc - segment.p_offset + segment.p_vaddr;
    if (rel_pc - segment.p_offset < segment.p_filesz) return true;
  }
  return false;
}

bool elf_load_bias(const ElfPair *pair, const Mapping *code, uint64_t *bias) {
  Answers answers = {0};
  GElf_Phdr segment;
  uint64_t middle = (code->end - code->start) / 2, address;
  if (!pair->code.elf) {
    if (pair->symbols.header.e_type == ET_EXEC) {
      answers_add(&answers, 0);
    } else if (address_in_debug_file(pair, code, code->offset + middle, &address)) {
      answers_add(&answers, code->start + middle - address);
    }
  }
  for (int i = 0; next_load(&pair->code, &i, &segment);) {
    Fit fit = segment.p_flags & PF_X ? fit_of(&segment, code) : FIT_NONE;
    *bias = code->start - code->offset + segment.p_offset - segment.p_vaddr;
    if (fit == FIT_EXACT) return true;
    if (fit == FIT_LOOSE) answers_add(&answers, *bias);
  }
  *bias = answers.address;
  return answers.is_found && !answers.is_ambiguous;
}

bool elf_pair_has_bytes_at(const ElfPair *pair, uint64_t address) {
  return pair->code.elf ? elf_segment_at(&pair->code, address, &(GElf_Phdr){0}) : address < pair->bss_address;
}
