#include "vtab/binary/unwind/rules.h"

#include <stdlib.h>

#include "vtab/binary/elf_symbols.h"

enum { ENTRY_CODE_SIZE = 80 };

typedef struct UnwindFile {
  ElfPair pair;
  DwarfFile debug;
  Dwarf_CFI *eh_frame;
  GElf_Shdr stubs[2];
} UnwindFile;

typedef struct {
  RuleBook *book;
  UnwindFile *file;
  uint64_t address;
  Dwarf_Frame *frame;
  Rule rule;
} Decoding;

/* All is read at once and the descriptors are closed, since a whole machine's binaries may be in use together. */
static int open_file(const RuleBook *book, const Binary *binary, UnwindFile *file) {
  if (binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO) return SQLITE_OK;
  TRY(elf_pair_find(book->sources, binary, &(BinaryStatus){0}, &file->pair));
  file->eh_frame = file->pair.code.elf ? dwarf_getcfi_elf(file->pair.code.elf) : NULL;
  TRY(dwarf_file_open(book->sources, binary, &file->pair, ".debug_frame", &file->debug));
  const char *const stub_sections[] = {".plt", ".plt.sec"};
  for (size_t i = 0; i < COUNT_OF(stub_sections); i++) {
    if (!elf_section_named(&file->pair.code, stub_sections[i], &file->stubs[i])) file->stubs[i].sh_size = 0;
  }
  elf_file_finish_reading(&file->pair.code);
  elf_file_finish_reading(&file->pair.symbols);
  elf_file_finish_reading(&file->debug.file);
  return SQLITE_OK;
}

static int find_file(RuleBook *book, const Binary *binary, uint32_t id, UnwindFile **file) {
  while (book->files.count <= id) TRY(array_push(&book->files, NULL));
  if ((*file = book->files.items[id])) return SQLITE_OK;
  *file = book->files.items[id] = items_new_filled(1, sizeof **file, 0);
  return *file ? open_file(book, binary, *file) : SQLITE_NOMEM;
}

static int keep_expression(RuleBook *book, const Dwarf_Op *operations, size_t count, Expression *expression) {
  *expression = (Expression){book->operations.count, (uint32_t)count};
  for (size_t i = 0; i < count; i++) TRY(array_push(&book->operations, operations[i]));
  return SQLITE_OK;
}

/* Only the return address is taken to be undefined where libdw says so: its defaults are wrong for x86-64's rbx. */
static int decode_frame(RuleBook *book, Dwarf_Frame *frame, Rule *rule) {
  bool is_signal;
  Dwarf_Op room[3], *operations;
  size_t count;
  int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
  if ((uint32_t)return_register >= book->register_count || dwarf_frame_cfa(frame, &operations, &count) || !count)
    return SQLITE_OK;
  *rule = (Rule){is_signal ? RULE_SIGNAL : RULE_CALL, (uint32_t)return_register, .first_restore = book->restores.count};
  TRY(keep_expression(book, operations, count, &rule->frame_address));
  for (uint32_t number = 0; number < book->register_count; number++) {
    Restore restore = {number};
    if (dwarf_frame_register(frame, (int)number, room, &operations, &count)) rule->kind = RULE_NO_DATA;
    if (rule->kind == RULE_NO_DATA) break;
    if (!count && operations && number == rule->return_register) rule->kind = RULE_OUTERMOST;
    TRY(keep_expression(book, operations, count, &restore.place));
    if (count) TRY(array_push(&book->restores, restore));
  }
  rule->end_restore = book->restores.count;
  return SQLITE_OK;
}

static int decode(void *context) {
  Decoding *decoding = context;
  const UnwindFile *file = decoding->file;
  Dwarf_CFI *const tables[] = {file->eh_frame, dwarf_getcfi(file->debug.dwarf)};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    if (tables[i] && dwarf_cfi_addrframe(tables[i], decoding->address, &decoding->frame) == 0)
      return decode_frame(decoding->book, decoding->frame, &decoding->rule);
  }
  /* The dynamic loader's entry point has no unwind data. */
  uint64_t entry = file->pair.code.header.e_entry;
  if (entry && decoding->address - entry < ENTRY_CODE_SIZE) decoding->rule.kind = RULE_OUTERMOST;
  for (size_t i = 0; i < COUNT_OF(file->stubs); i++) {
    if (decoding->address - file->stubs[i].sh_addr < file->stubs[i].sh_size) decoding->rule.kind = RULE_STUB;
  }
  return SQLITE_OK;
}

int rule_decode(RuleBook *book, const Binary *binary, const Mapping *mapping, uint64_t rel_pc, uint32_t *id) {
  Decoding decoding = {book, .rule.kind = RULE_NO_DATA};
  TRY(find_file(book, binary, mapping->binary, &decoding.file));
  if (elf_address_of(&decoding.file->pair, mapping, rel_pc, &decoding.address)) {
    int rc = dwarf_guarded(decode, &decoding);
    free(decoding.frame);
    TRY(rc);
  }
  bool is_missing = !decoding.file->pair.code.elf && (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO);
  if (decoding.rule.kind == RULE_NO_DATA && is_missing) decoding.rule.kind = RULE_NO_FILE;
  return map_intern(&book->rule_by_address, ((Key){rel_pc, mapping->binary}), &book->rules, id, decoding.rule);
}

void rule_book_free(RuleBook *book) {
  for (uint32_t i = 0; i < book->files.count; i++) {
    UnwindFile *file = book->files.items[i];
    if (!file) continue;
    dwarf_cfi_end(file->eh_frame);
    dwarf_file_close(&file->debug);
    elf_pair_close(&file->pair);
    sqlite3_free(file);
  }
  array_free(&book->files);
  array_free(&book->rules);
  map_free(&book->rule_by_address);
  array_free(&book->restores);
  array_free(&book->operations);
}
