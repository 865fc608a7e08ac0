#include "vtab/binary/code/function_code.h"

#include "vtab/base/utf8.h"
#include "vtab/binary/code/code_finder.h"
#include "vtab/binary/code/disassembler.h"
#include "vtab/binary/demangle.h"

struct CodeReader {
  CodeFinder finder;
  Disassembler disassembler;
  ARRAY(CodeInstruction) instructions;
  Arena texts;
  Buffer text, name;
};

CodeReader *code_reader_new(const SymbolSources *sources) {
  CodeReader *reader = items_new_filled(1, sizeof *reader, 0);
  if (reader) reader->finder.sources = sources;
  return reader;
}

static int append_name(CodeReader *reader, const char *symbol) {
  TRY((reader->finder.origin == CODE_IN_DUMP ? demangle_jit : demangle)(symbol, &reader->name));
  const char *name = (const char *)reader->name.items;
  return utf8_append(&reader->text, name, strlen(name));
}

static int append_target(CodeReader *reader, const FunctionPlace *place, const FunctionCode *code, uint64_t target) {
  Symbol symbol = {code->start, .name = place->symbol};
  if (target < code->start || target >= code->end) TRY(code_finder_name(&reader->finder, target, &symbol));
  if (!symbol.name) return buffer_format(&reader->text, "0x%llx", (unsigned long long)target);
  TRY(append_name(reader, symbol.name));
  if (target == symbol.start) return SQLITE_OK;
  return buffer_format(&reader->text, "+0x%llx", (unsigned long long)(target - symbol.start));
}

static int append_slot(CodeReader *reader, uint64_t slot) {
  const char *name;
  TRY(code_finder_relocation(&reader->finder, slot, &name));
  if (!name || !*name) return SQLITE_OK;
  TRY(buffer_format(&reader->text, " # "));
  return append_name(reader, name);
}

/* In a kernel module's file a call's target is a placeholder until the module is loaded, so the relocation names it. */
static int find_unlinked_target(CodeReader *reader, const CodeInstruction *instruction, const char **name) {
  *name = NULL;
  for (uint32_t i = 0; reader->finder.binary.kind == BINARY_MODULE && !*name && i < instruction->size; i++)
    TRY(code_finder_relocation(&reader->finder, instruction->address + i, name));
  return SQLITE_OK;
}

static int spell(CodeReader *reader, const FunctionPlace *place, const FunctionCode *code, const Decoded *decoded,
                 CodeInstruction *instruction) {
  reader->text.count = 0;
  TRY(utf8_append(&reader->text, decoded->text, strlen(decoded->text)));
  if (decoded->has_slot) return append_slot(reader, decoded->target);
  if (!decoded->has_target) return SQLITE_OK;
  const char *unlinked;
  TRY(find_unlinked_target(reader, instruction, &unlinked));
  if (unlinked) return append_name(reader, *unlinked ? unlinked : UNKNOWN_NAME);
  instruction->has_target = true;
  instruction->target = decoded->target;
  return append_target(reader, place, code, decoded->target);
}

static int list_instructions(CodeReader *reader, const FunctionPlace *place, const FunctionCode *code) {
  uint64_t address = code->start;
  for (Bytes bytes = reader->finder.bytes; bytes.left;) {
    TRY(job_poll_at(reader->finder.sources->job, reader->instructions.count));
    Decoded decoded;
    disassembler_decode(&reader->disassembler, bytes, address, &decoded);
    CodeInstruction instruction = {address, .size = decoded.size, decoded.kind};
    TRY(spell(reader, place, code, &decoded, &instruction));
    if (!(instruction.text = arena_copy(&reader->texts, reader->text.items, reader->text.count))) return SQLITE_NOMEM;
    TRY(array_push(&reader->instructions, instruction));
    bytes_skip(&bytes, decoded.size);
    address += decoded.size;
  }
  return SQLITE_OK;
}

int code_reader_read(CodeReader *reader, const FunctionPlace *place, FunctionCode *code) {
  reader->instructions.count = 0;
  arena_free(&reader->texts);
  TRY(code_finder_find(&reader->finder, place, code));
  if (reader->finder.origin == CODE_NOWHERE) return SQLITE_OK;
  TRY(disassembler_open(&reader->disassembler, reader->finder.machine));
  code->missing_library = disassembler_advice(&reader->disassembler);
  if (reader->disassembler.state) TRY(list_instructions(reader, place, code));
  code->instructions = reader->instructions.items;
  code->count = reader->instructions.count;
  return SQLITE_OK;
}

void code_reader_free(CodeReader *reader) {
  if (!reader) return;
  code_finder_free(&reader->finder);
  disassembler_close(&reader->disassembler);
  array_free(&reader->instructions);
  arena_free(&reader->texts);
  array_free(&reader->text);
  array_free(&reader->name);
  sqlite3_free(reader);
}
