#include "vtab/import/perf/format/hiperf_symbols.h"

#include <stdlib.h>

/* Older files use KIND_OLD_ELF for ELF files. Later ones use that number for services of the kernel. */
enum { KIND_KERNEL, KIND_MODULE, KIND_OLD_ELF, KIND_ELF };

#define NO_ADDRESS UINT64_MAX

static int take_text(Recording *recording, Bytes *in, const char **out) {
  Bytes text = bytes_take(in, bytes_u32(in), 1);
  return strings_intern_path(recording->strings, text.left ? (const char *)text.at : "", text.left, out);
}

static bool is_build_id(const char *text) {
  size_t size = strspn(text, "0123456789abcdef");
  return size >= 2 && size < BUILD_ID_TEXT_SIZE && size % 2 == 0 && !text[size];
}

static EmbeddedFile describe_file(uint32_t kind, uint64_t code_address, uint64_t code_offset) {
  if (kind == KIND_MODULE) return (EmbeddedFile){LISTED_MODULE};
  if ((kind == KIND_OLD_ELF || kind == KIND_ELF) && code_address != NO_ADDRESS)
    return (EmbeddedFile){LISTED_ELF, code_address, (int64_t)code_offset};
  return (EmbeddedFile){LISTED_IN_MEMORY};
}

static int compare_addresses(const void *a, const void *b) {
  return COMPARE(((const ListedSymbol *)a)->address, ((const ListedSymbol *)b)->address);
}

/* The kernel's symbols have no sizes. Every symbol that was hit is listed, so each can safely reach to the next. */
static void reach_to_next(ListedSymbol *symbols, uint32_t count) {
  qsort(symbols, count, sizeof *symbols, compare_addresses);
  for (uint32_t i = 0; i < count; i++) {
    if (!symbols[i].size) symbols[i].size = (i + 1 < count ? symbols[i + 1].address : UINT64_MAX) - symbols[i].address;
  }
}

static int take_symbols(Recording *recording, Bytes *in, uint32_t kind) {
  const char *arch = recording->facts.arch ? recording->facts.arch : "";
  uint64_t thumb_bit = text_starts_with(arch, "arm") || text_starts_with(arch, "aarch64");
  for (uint32_t left = bytes_u32(in); left && !in->failed; left--) {
    ListedSymbol symbol = {.address = bytes_u64(in)};
    symbol.size = bytes_u32(in);
    Bytes name = bytes_take(in, bytes_u32(in), 1);
    if (!name.left || !*name.at) continue;
    if (kind <= KIND_ELF) symbol.address &= ~thumb_bit;
    /* A script's function is listed at each address that was hit, and a caller is looked up one byte before that. */
    if (kind > KIND_ELF && !symbol.size) symbol = (ListedSymbol){symbol.address - 1, 2};
    TRY(strings_intern(recording->strings, (const char *)name.at, name.left, &symbol.name));
    TRY(array_push(&recording->embedded.symbols, symbol));
  }
  return SQLITE_OK;
}

static int take_file(Recording *recording, Bytes *in) {
  Embedded *embedded = &recording->embedded;
  FileBuildId names;
  TRY(take_text(recording, in, &names.path));
  uint32_t kind = bytes_u32(in), id;
  uint64_t code_address = bytes_u64(in);
  EmbeddedFile file = describe_file(kind, code_address, bytes_u64(in));
  TRY(take_text(recording, in, &names.build_id));
  if (is_build_id(names.build_id)) TRY(recording_add_build_id(recording, names));
  file.first_symbol = embedded->symbols.count;
  TRY(take_symbols(recording, in, kind));
  file.end_symbol = embedded->symbols.count;
  if (in->failed || file.first_symbol == file.end_symbol) return SQLITE_OK;
  if (kind <= KIND_MODULE || (kind == KIND_OLD_ELF && file.kind == LISTED_IN_MEMORY))
    reach_to_next(embedded->symbols.items + file.first_symbol, file.end_symbol - file.first_symbol);
  return map_intern(&embedded->file_by_path, key_of_pointer(names.path), &embedded->files, &id, file);
}

int hiperf_symbols_parse(Recording *recording, Bytes *in) {
  for (uint32_t left = bytes_u32(in); left && !in->failed; left--) TRY(take_file(recording, in));
  return SQLITE_OK;
}
