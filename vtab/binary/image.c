#include "vtab/binary/image.h"

#include "vtab/base/shortage.h"
#include "vtab/binary/elf_symbols.h"

static int read_symbols(Image *image, const Binary *binary, BinaryStatus *status) {
  Resolver *resolver = &image->resolver;
  if (!binary->host) return SQLITE_OK; /* a saved file that does not say where it ran */
  if (!resolver_uses_kallsyms(resolver->sources, binary)) {
    TRY(resolver_open(resolver, binary, status));
    TRY(resolver_open_unlisted(resolver));
  } else if (resolver_may_use_kernel_file(binary)) {
    TRY(resolver_open_files(resolver, binary, status));
  }
  TRY(elf_variables_add(&resolver->files.symbols, SHT_SYMTAB, &image->variables));
  TRY(elf_variables_add(&resolver->files.code, SHT_DYNSYM, &image->variables));
  TRY(symbol_table_finish(&image->variables));
  elf_file_finish_reading(&resolver->files.code);
  elf_file_finish_reading(&resolver->files.symbols);
  return SQLITE_OK;
}

static void image_clear(Image *image) {
  resolver_free(&image->resolver);
  symbol_table_free(&image->variables);
  *image = (Image){0};
}

int image_load(const SymbolSources *sources, const Binary *binary, Image **image) {
  Image *read = items_new_filled(1, sizeof *read, 0);
  if (!read) return SQLITE_NOMEM;
  BinaryStatus status = {0};
  read->resolver.sources = sources;
  int rc = read_symbols(read, binary, &status);
  if (!rc) rc = job_poll(sources->job);
  if (!rc && shortage_was_met(sources->job)) rc = SQLITE_ERROR; /* a file may only seem to be missing */
  if (rc) {
    image_free(read);
    return rc;
  }
  if (status.is_unverified) image_clear(read);
  read->resolver.sources = NULL;
  *image = read;
  return SQLITE_OK;
}

int image_find_in_mapping(Image *image, const Mapping *mapping, uint64_t address, Cover *cover) {
  Resolver *resolver = &image->resolver;
  uint64_t rel_pc = address - mapping->start + mapping->offset, own_address;
  Symbol *symbol;
  if (!resolver->binary) return SQLITE_OK;
  TRY(resolver_find(resolver, mapping, rel_pc, &symbol));
  if (symbol && resolver->found_address >= symbol->start) {
    *cover = (Cover){symbol->name, resolver->found_address - symbol->start, .has_parameters = resolver->found_listed};
  } else if (resolver->binary->kind == BINARY_KERNEL && resolver_address(resolver, mapping, rel_pc, &own_address)) {
    *cover = image_find_variable(image, own_address);
  }
  return SQLITE_OK;
}

Cover image_find_in_perf_map(const Image *image, uint64_t address) {
  const Symbol *symbol = jit_map_find(&image->resolver.jit, address);
  return symbol ? (Cover){symbol->name, address - symbol->start, .is_of_runtime = true} : (Cover){0};
}

Cover image_find_variable(const Image *image, uint64_t address) {
  const Symbol *symbol = symbol_table_find(&image->variables, address);
  return symbol ? (Cover){symbol->name, address - symbol->start, .is_variable = true} : (Cover){0};
}

void image_free(Image *image) {
  if (image) image_clear(image);
  sqlite3_free(image);
}
