#include "vtab/import/perf/format/embedded_symbols.h"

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

static uint64_t take_varint(Bytes *in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    uint8_t byte = bytes_u8(in);
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

typedef struct {
  uint64_t id, number;
  Bytes content;
} ProtobufField;

static bool take_field(Bytes *in, ProtobufField *field) {
  enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_SIZED = 2 };
  if (!in->left) return false;
  uint64_t key = take_varint(in), wire = key & 7;
  *field = (ProtobufField){key >> 3, wire == WIRE_VARINT || wire == WIRE_SIZED ? take_varint(in) : 0};
  field->content = bytes_take(in,
                              wire == WIRE_VARINT    ? 0
                              : wire == WIRE_SIZED   ? field->number
                              : wire == WIRE_64_BITS ? 8
                                                     : 4,
                              1);
  return !in->failed;
}

static int parse_protobuf_symbol(Parser *parser, Bytes in) {
  enum { ADDRESS = 1, SIZE, NAME };
  ProtobufField fields[NAME + 1] = {[NAME].content.at = in.at};
  for (ProtobufField field; take_field(&in, &field);) {
    if (field.id <= NAME) fields[field.id] = field;
  }
  Bytes name = fields[NAME].content;
  return add_symbol(parser, fields[ADDRESS].number, fields[SIZE].number, name.at, name.left);
}

static int parse_protobuf(Parser *parser, Bytes *in) {
  enum { PATH = 1, KIND, FIRST_ADDRESS, SYMBOL, ELF_TAIL = 6, MODULE_TAIL };
  for (ProtobufField field, offset; take_field(in, &field);) {
    if (field.id == PATH)
      TRY(strings_intern_path(parser->strings, (const char *)field.content.at, field.content.left, &parser->path));
    if (field.id == KIND) parser->file.kind = (uint32_t)field.number;
    if (field.id == FIRST_ADDRESS) parser->file.first_address = field.number;
    if (field.id == SYMBOL) TRY(parse_protobuf_symbol(parser, field.content));
    if (field.id == ELF_TAIL || field.id == MODULE_TAIL)
      parser->file.first_offset = take_field(&field.content, &offset) ? (int64_t)offset.number : 0;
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
