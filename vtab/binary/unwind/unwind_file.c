#include "vtab/binary/unwind/unwind_file.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"
#include "vtab/binary/elf_symbols.h"
#include "vtab/binary/plt.h"
#include "vtab/binary/unwind/instruction.h"
#include "vtab/binary/unwind/jit_frames.h"

enum { MOST_STUB_SECTIONS = 6, ENTRY_CODE_SIZE = 80, CODE_BLOCK_SIZE = 4096 };

/* Each block overlaps the next, so that no instruction is split. */
typedef struct {
  uint64_t address;
  Bytes bytes;
} CodeBlock;

struct UnwindFile {
  const SymbolSources *sources;
  Elf *whole;            /* a second handle on the code, if `eh_frame` needs one */
  const JitDetails *jit; /* in place of all else */
  ElfPair pair;
  DwarfFile debug;
  Dwarf_CFI *eh_frame;
  GElf_Shdr stubs[MOST_STUB_SECTIONS];
  GoRuntime go;
  ARRAY(CodeBlock) blocks;
  Map block_by_address;
  CodeBlock last_block;
  Arena code;
};

bool mapping_may_run(const Mapping *mapping, const Binary *binary) {
  return binary->kind != BINARY_NONE && (!mapping->protection || mapping->protection & PROT_EXEC);
}

static bool has_file(const Binary *binary) { return binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO; }

static void find_stubs(UnwindFile *file) {
  const ElfFile *code = &file->pair.code;
  GElf_Shdr header, *next = file->stubs;
  for (Elf_Scn *section = NULL;
       next < file->stubs + MOST_STUB_SECTIONS && (section = elf_nextscn(code->elf, section));) {
    if (gelf_getshdr(section, &header) && section_holds_stubs(elf_section_name(code, &header))) *next++ = header;
  }
}

static bool has_eh_frame_only_as_segment(const ElfFile *code) {
  GElf_Phdr segment;
  if (elf_section_named(code, ".eh_frame", &(GElf_Shdr){0})) return false;
  for (int i = 0; gelf_getphdr(code->elf, i, &segment); i++) {
    if (segment.p_type == PT_GNU_EH_FRAME) return true;
  }
  return false;
}

/* To follow the segment libdw reads the whole file, and libelf then leaks each section that it had read before. So
 * that is done first, on a handle of its own. */
static Dwarf_CFI *open_eh_frame(UnwindFile *file) {
  const ElfFile *code = &file->pair.code;
  if (!code->elf) return NULL;
  if (code->image || !has_eh_frame_only_as_segment(code)) return dwarf_getcfi_elf(code->elf);
  file->whole = elf_begin(code->fd, ELF_C_READ, NULL);
  return file->whole && !elf_cntl(file->whole, ELF_C_FDREAD) ? dwarf_getcfi_elf(file->whole) : NULL;
}

/* All is read at once and the descriptors are closed, since a whole machine's binaries may be in use together. */
static int open_file(const SymbolSources *sources, const Binary *binary, UnwindFile *file) {
  TRY(elf_pair_find(sources, binary, &(BinaryStatus){0}, &file->pair));
  file->eh_frame = open_eh_frame(file);
  TRY(dwarf_file_open(sources, binary, &file->pair, ".debug_frame", &file->debug));
  find_stubs(file);
  TRY(go_runtime_read(sources, &file->pair, &file->go));
  elf_file_finish_reading(&file->pair.code);
  elf_file_finish_reading(&file->pair.symbols);
  elf_file_finish_reading(&file->debug.file);
  return SQLITE_OK;
}

static int find_file(UnwindFiles *files, const Binary *binary, uint32_t id, UnwindFile **file) {
  while (files->by_binary.count <= id) TRY(array_push(&files->by_binary, NULL));
  if ((*file = files->by_binary.items[id])) return SQLITE_OK;
  if (!(*file = files->by_binary.items[id] = items_new_filled(1, sizeof **file, 0))) return SQLITE_NOMEM;
  (*file)->sources = files->sources;
  if (has_file(binary)) return open_file(files->sources, binary, *file);
  (*file)->jit = binary->details;
  return SQLITE_OK;
}

int unwind_files_find(UnwindFiles *files, const CodePlace *place, uint64_t address, CodeAddress *found) {
  const Binary *binary = place->binary;
  uint64_t rel_pc = key_of_code(place, address).wide;
  *found = (CodeAddress){.address = rel_pc};
  if (!has_file(binary) && !(binary->details && binary->details->unwind_data)) return SQLITE_OK;
  TRY(find_file(files, binary, place->mapping->binary, &found->file));
  if (found->file->jit) return SQLITE_OK;
  found->lacks_binary = !found->file->pair.code.elf;
  if (!elf_address_of(&found->file->pair, place->mapping, rel_pc, &found->address)) found->file = NULL;
  return SQLITE_OK;
}

void unwind_files_free(UnwindFiles *files) {
  for (uint32_t i = 0; i < files->by_binary.count; i++) {
    UnwindFile *file = files->by_binary.items[i];
    if (!file) continue;
    dwarf_cfi_end(file->eh_frame);
    elf_end(file->whole);
    dwarf_file_close(&file->debug);
    elf_pair_close(&file->pair);
    go_runtime_free(&file->go);
    array_free(&file->blocks);
    map_free(&file->block_by_address);
    arena_free(&file->code);
    sqlite3_free(file);
  }
  array_free(&files->by_binary);
  map_free(&files->reaches);
}

typedef struct {
  CodeAddress code;
  int (*visit)(void *context, Dwarf_Frame *frame);
  void *context;
  Dwarf_CFI *eh_frame;
  Dwarf_Frame *frame;
} FrameVisit;

static int visit_frame(void *context) {
  FrameVisit *visit = context;
  Dwarf_CFI *const tables[] = {visit->eh_frame, dwarf_getcfi(visit->code.file->debug.dwarf)};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    if (tables[i] && dwarf_cfi_addrframe(tables[i], visit->code.address, &visit->frame) == 0)
      return visit->visit(visit->context, visit->frame);
  }
  return SQLITE_OK;
}

/* A runtime may make very many functions, each with a few bytes of unwind data, so their tables are not kept. */
int code_visit_frame(CodeAddress code, int (*visit)(void *context, Dwarf_Frame *frame), void *context) {
  if (!code.file) return SQLITE_OK;
  ElfFile wrapper = {0};
  if (code.file->jit) TRY(jit_frames_wrap(code.file->jit, &wrapper));
  Dwarf_CFI *own = wrapper.elf ? dwarf_getcfi_elf(wrapper.elf) : NULL;
  FrameVisit frame_visit = {code, visit, context, own ? own : code.file->eh_frame};
  int rc = dwarf_guarded(visit_frame, &frame_visit);
  free(frame_visit.frame);
  dwarf_cfi_end(own);
  elf_file_close(&wrapper);
  return rc;
}

/* Gives the number of bytes read. */
static size_t read_again(const ElfFile *file, uint64_t offset, uint8_t *into, size_t size, const Job *job) {
  if (file->image) {
    Bytes image = {file->image};
    elf_rawfile(file->elf, &image.left);
    bytes_skip(&image, offset);
    memcpy(into, image.at, MIN(size, image.left));
    return MIN(size, image.left);
  }
  int fd = file->path ? file_open_optional(file->path, job) : -1;
  ssize_t count = fd < 0 ? 0 : file_read_at(fd, into, size, offset);
  file_close(&fd);
  return count < 0 ? 0 : (size_t)count;
}

static int read_block(UnwindFile *file, const GElf_Phdr *segment, uint64_t start) {
  CodeBlock block = {segment->p_vaddr + start};
  uint32_t id = map_get(&file->block_by_address, (Key){block.address});
  if (id == NO_ID) {
    size_t size = MIN(CODE_BLOCK_SIZE + LONGEST_INSTRUCTION, segment->p_filesz - start);
    uint8_t *room = arena_take(&file->code, size);
    if (!room) return SQLITE_NOMEM;
    bool swap = (file->pair.code.header.e_ident[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    block.bytes =
        (Bytes){room, read_again(&file->pair.code, segment->p_offset + start, room, size, file->sources->job), swap};
    TRY(map_intern(&file->block_by_address, (Key){block.address}, &file->blocks, &id, block));
  }
  file->last_block = file->blocks.items[id];
  return SQLITE_OK;
}

static int find_block(UnwindFile *file, uint64_t address) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->pair.code.elf, i, &segment); i++) {
    uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && offset < segment.p_filesz)
      return read_block(file, &segment, offset - offset % CODE_BLOCK_SIZE);
  }
  return SQLITE_OK;
}

int code_read(CodeAddress code, Bytes *bytes) {
  *bytes = (Bytes){0};
  if (!code.file) return SQLITE_OK;
  const CodeBlock *block = &code.file->last_block;
  if (code.address - block->address >= MIN(block->bytes.left, CODE_BLOCK_SIZE))
    TRY(find_block(code.file, code.address));
  uint64_t offset = code.address - block->address;
  if (offset < block->bytes.left)
    *bytes = (Bytes){block->bytes.at + offset, block->bytes.left - offset, block->bytes.swap};
  return SQLITE_OK;
}

uint16_t code_machine(CodeAddress code) { return code.file ? code.file->pair.code.header.e_machine : EM_NONE; }

GoRole code_go_role(CodeAddress code) { return code.file ? go_runtime_role(&code.file->go, code.address) : GO_NOT; }

bool code_is_in_plt(CodeAddress code) {
  for (size_t i = 0; code.file && i < COUNT_OF(code.file->stubs); i++) {
    if (code.address - code.file->stubs[i].sh_addr < code.file->stubs[i].sh_size) return true;
  }
  return false;
}

bool code_is_at_entry(CodeAddress code) {
  uint64_t entry = code.file ? code.file->pair.code.header.e_entry : 0;
  return entry && code.address - entry < ENTRY_CODE_SIZE;
}
