#include "vtab/binary/unwind/unwind_file.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "vtab/binary/unwind/jit_frames.h"

enum { ENTRY_CODE_SIZE = 80 };

struct UnwindFile {
  const UnwindFiles *owner;
  const JitDetails *jit; /* if set, the members below are unused */
  StoredFile *stored;
  Dwarf_CFI *eh_frame;
  CodeBlock last_block;
};

bool mapping_may_run(const Mapping *mapping, const Binary *binary) {
  return binary->kind != BINARY_NONE && (!mapping->protection || mapping->protection & PROT_EXEC);
}

static bool has_file(const Binary *binary) { return binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO; }

static int find_file(UnwindFiles *files, const Binary *binary, uint32_t id, UnwindFile **file) {
  while (files->by_binary.count <= id) TRY(array_push(&files->by_binary, NULL));
  if ((*file = files->by_binary.items[id])) return SQLITE_OK;
  StoredFile *stored = NULL;
  if (has_file(binary)) TRY(unwind_store_find(files->store, binary, id, &stored, files->job));
  if (!(*file = files->by_binary.items[id] = sqlite3_malloc64(sizeof **file))) return SQLITE_NOMEM;
  **file = stored ? (UnwindFile){files, NULL, stored, stored_file_open_eh_frame(stored)}
                  : (UnwindFile){files, binary->details};
  return SQLITE_OK;
}

int unwind_files_find(UnwindFiles *files, const CodePlace *place, uint64_t address, CodeAddress *found) {
  const Binary *binary = place->binary;
  uint64_t rel_pc = address - place->mapping->start + place->mapping->offset;
  *found = (CodeAddress){.address = rel_pc};
  if (!has_file(binary) && !(binary->details && binary->details->unwind_data)) return SQLITE_OK;
  TRY(find_file(files, binary, place->mapping->binary, &found->file));
  StoredFile *stored = found->file->stored;
  if (!stored) return SQLITE_OK;
  found->lacks_binary = !stored->has_code;
  if (!stored_file_address_of(stored, place->mapping, rel_pc, &found->address)) found->file = NULL;
  return SQLITE_OK;
}

void unwind_files_free(UnwindFiles *files) {
  for (uint32_t i = 0; i < files->by_binary.count; i++) {
    UnwindFile *file = files->by_binary.items[i];
    if (file) dwarf_cfi_end(file->eh_frame);
    sqlite3_free(file);
  }
  array_free(&files->by_binary);
  map_free(&files->reaches);
}

typedef struct {
  uint64_t address;
  int (*visit)(void *context, Dwarf_Frame *frame);
  void *context;
  Dwarf_CFI *table; /* or else the .debug_frame of `dwarf` */
  Dwarf *dwarf;
  Dwarf_Frame *frame;
  bool is_found;
} FrameVisit;

static int visit_frame(void *context) {
  FrameVisit *visit = context;
  Dwarf_CFI *table = visit->dwarf ? dwarf_getcfi(visit->dwarf) : visit->table;
  visit->is_found = table && dwarf_cfi_addrframe(table, visit->address, &visit->frame) == 0;
  return visit->is_found ? visit->visit(visit->context, visit->frame) : SQLITE_OK;
}

static int visit_guarded(FrameVisit *visit) {
  int rc = dwarf_guarded(visit_frame, visit);
  free(visit->frame);
  visit->frame = NULL;
  return rc;
}

/* A runtime may make very many functions, each with a few bytes of unwind data, so their tables are not kept. */
static int visit_jit_frame(const JitDetails *details, FrameVisit *visit) {
  ElfFile wrapper = {0};
  TRY(jit_frames_wrap(details, &wrapper));
  visit->table = dwarf_getcfi_elf(wrapper.elf);
  int rc = visit_guarded(visit);
  dwarf_cfi_end(visit->table);
  elf_file_close(&wrapper);
  return rc;
}

/* libdw has only one reader of a .debug_frame, so the threads take turns. */
static int visit_debug_frame(StoredFile *stored, FrameVisit *visit) {
  if (!(visit->dwarf = stored->debug.dwarf)) return SQLITE_OK;
  pthread_mutex_lock(&stored->lock);
  int rc = visit_guarded(visit);
  pthread_mutex_unlock(&stored->lock);
  return rc;
}

int code_visit_frame(CodeAddress code, int (*visit)(void *context, Dwarf_Frame *frame), void *context) {
  if (!code.file) return SQLITE_OK;
  FrameVisit frame_visit = {code.address, visit, context, code.file->eh_frame};
  if (code.file->jit) return visit_jit_frame(code.file->jit, &frame_visit);
  TRY(visit_guarded(&frame_visit));
  return frame_visit.is_found ? SQLITE_OK : visit_debug_frame(code.file->stored, &frame_visit);
}

static const StoredFile *stored_file_of(CodeAddress code) {
  static const StoredFile none;
  return code.file && code.file->stored ? code.file->stored : &none;
}

int code_read(CodeAddress code, Bytes *bytes) {
  *bytes = (Bytes){0};
  if (!stored_file_of(code)->has_code) return SQLITE_OK;
  CodeBlock *block = &code.file->last_block;
  if (code.address - block->address >= MIN(block->bytes.left, CODE_BLOCK_SIZE))
    TRY(stored_file_read_block(code.file->stored, code.address, block, code.file->owner->job));
  uint64_t offset = code.address - block->address;
  if (offset < block->bytes.left)
    *bytes = (Bytes){block->bytes.at + offset, block->bytes.left - offset, block->bytes.swap};
  return SQLITE_OK;
}

uint16_t code_machine(CodeAddress code) { return stored_file_of(code)->machine; }

GoRole code_go_role(CodeAddress code) { return go_runtime_role(&stored_file_of(code)->go, code.address); }

bool code_is_in_plt(CodeAddress code) {
  const GElf_Shdr *stubs = stored_file_of(code)->stubs;
  for (size_t i = 0; i < MOST_STUB_SECTIONS; i++) {
    if (code.address - stubs[i].sh_addr < stubs[i].sh_size) return true;
  }
  return false;
}

bool code_is_at_entry(CodeAddress code) {
  uint64_t entry = stored_file_of(code)->entry;
  return entry && code.address - entry < ENTRY_CODE_SIZE;
}
