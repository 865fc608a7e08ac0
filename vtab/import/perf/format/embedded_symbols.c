#include "vtab/import/perf/format/embedded_symbols.h"

#include "vtab/import/protobuf.h"

typedef struct {
  Embedded *embedded;
  Strings *strings;
  EmbeddedFile file;
  const char *path;
} Parser;

static int add_symbol(Parser *parser, uint64_t address, uint64_t size, const void *name, size_t name_limit) {
  ListedSymbol symbol = {address, size};
  TRY(strings_intern(parser->strings, name, name_limit, &symbol.name));
  return array_push(&parser->embedded->symbols, symbol);
}

static int parse_structs(Parser *parser, Bytes *in) {
  TRY(strings_intern_path(parser->strings, bytes_string(in), SIZE_MAX, &parser->path));
  parser->file.kind = bytes_u32(in);
  parser->file.first_address = bytes_u64(in);
  for (uint32_t left = bytes_u32(in); left && !in->failed; left--) {
    uint64_t address = bytes_u64(in), size = bytes_u32(in);
    TRY(add_symbol(parser, address, size, bytes_string(in), SIZE_MAX));
  }
  if (parser->file.kind != LISTED_DEX && in->left >= 8) parser->file.first_offset = (int64_t)bytes_u64(in);
  return SQLITE_OK;
}

static int parse_protobuf_symbol(Parser *parser, Bytes in) {
  enum { ADDRESS = 1, SIZE, NAME };
  WireField fields[NAME + 1] = {[NAME].bytes.at = in.at};
  for (WireField field; wire_next(&in, &field);) {
    if (field.number <= NAME) fields[field.number] = field;
  }
  Bytes name = fields[NAME].bytes;
  return add_symbol(parser, fields[ADDRESS].value, fields[SIZE].value, name.at, name.left);
}

static int parse_protobuf(Parser *parser, Bytes *in) {
  enum { PATH = 1, KIND, FIRST_ADDRESS, SYMBOL, ELF_TAIL = 6, MODULE_TAIL };
  for (WireField field, offset; wire_next(in, &field);) {
    if (field.number == PATH)
      TRY(strings_intern_path(parser->strings, (const char *)field.bytes.at, field.bytes.left, &parser->path));
    if (field.number == KIND) parser->file.kind = (uint32_t)field.value;
    if (field.number == FIRST_ADDRESS) parser->file.first_address = field.value;
    if (field.number == SYMBOL) TRY(parse_protobuf_symbol(parser, field.bytes));
    if (field.number == ELF_TAIL || field.number == MODULE_TAIL)
      parser->file.first_offset = wire_next(&field.bytes, &offset) ? (int64_t)offset.value : 0;
  }
  return SQLITE_OK;
}

int embedded_parse(Embedded *embedded, Bytes *in, bool is_protobuf, Strings *strings) {
  while (in->left && !in->failed) {
    Bytes entry = bytes_take(in, bytes_u32(in), 1);
    Parser parser = {embedded, strings, {.first_offset = NO_VALUE, embedded->symbols.count}};
    TRY(is_protobuf ? parse_protobuf(&parser, &entry) : parse_structs(&parser, &entry));
    in->failed |= entry.failed;
    parser.file.end_symbol = embedded->symbols.count;
    if (in->failed || parser.file.first_symbol == parser.file.end_symbol) continue;
    uint32_t id;
    TRY(map_intern(&embedded->file_by_path, key_of_pointer(parser.path), &embedded->files, &id, parser.file));
  }
  return SQLITE_OK;
}

void embedded_free(Embedded *embedded) {
  array_free(&embedded->files);
  map_free(&embedded->file_by_path);
  array_free(&embedded->symbols);
}
