#include "vtab/binary/code/code_finder.h"

#include <sys/utsname.h>

enum { PAGE = 4 << 10, LARGE_PAGE = 64 << 10, HUGE_PAGE = 2 << 20 };

static uint64_t address_in_memory(const FunctionPlace *place) {
  return place->rel_pc - place->mapping->offset + place->mapping->start;
}

static bool holds(const FunctionPlace *place, uint64_t address) {
  return address >= place->start && address < place->end;
}

/* Records that the frame is at `address`, in a function from `start` to `end`. */
static void set_bounds(FunctionCode *code, const FunctionPlace *place, uint64_t address, uint64_t start, uint64_t end) {
  code->bias = address - place->rel_pc;
  code->start = start;
  code->end = end;
}

/* Code is moved by whole pages. So if a function is no larger than a page, the low bits of an address give its offset
 * in the function. */
static bool find_offset(uint64_t address, uint64_t start, uint64_t end, uint64_t page, uint64_t *offset) {
  *offset = (address - start) % page;
  return end - start <= page && *offset < end - start;
}

/* The function's addresses may be those of another boot, or of the file. */
static bool find_kernel_offset(const FunctionPlace *place, uint64_t start, uint64_t end, uint64_t *offset) {
  uint64_t address = address_in_memory(place);
  return find_offset(address, start, end, HUGE_PAGE, offset) || find_offset(address, start, end, LARGE_PAGE, offset) ||
         find_offset(address, start, end, PAGE, offset);
}

static void take_bytes(CodeFinder *finder, CodeOrigin origin, const ElfFile *file, const FunctionCode *code) {
  if (code->end - code->start > LARGEST_FUNCTION) return;
  finder->bytes = elf_code_at(file, code->start, code->end - code->start);
  if (!finder->bytes.left) return;
  finder->origin = origin;
  finder->machine = elf_machine_at(file, code->start);
}

/* A saved profile keeps only the path and the build id. */
static BinaryKind kind_of_named(const Binary *binary) {
  if (binary->is_kernel) return strcmp(binary->path, KERNEL_NAME) != 0 ? BINARY_MODULE : BINARY_KERNEL;
  if (path_is_jit_dump(binary->path)) return BINARY_FUNCTION;
  if (!strcmp(binary->path, "[vdso]")) return BINARY_VDSO;
  return binary->kind == BINARY_FILE || binary->build_id ? BINARY_FILE : BINARY_NONE;
}

/* Fills in what a saved profile does not keep of a binary. It assumes this machine's kernel release, which is safe
 * because a kernel's file is checked by its build id. */
static int complete_named(CodeFinder *finder) {
  struct utsname running;
  finder->host = (Host){0};
  finder->binary.host = &finder->host;
  finder->binary.kind = kind_of_named(finder->given);
  if (!finder->binary.is_kernel || uname(&running)) return SQLITE_OK;
  return strings_intern(finder->sources->strings, running.release, SIZE_MAX, &finder->host.release);
}

static int open_binary(CodeFinder *finder, const FunctionPlace *place) {
  if (finder->given == place->binary) return SQLITE_OK;
  resolver_free(&finder->resolver);
  relocations_free(&finder->relocations);
  finder->has_relocations = false;
  finder->resolver = (Resolver){finder->sources};
  finder->given = place->binary;
  finder->binary = *place->binary;
  finder->status = place->status;
  Binary *binary = &finder->binary;
  if (binary->is_named) TRY(complete_named(finder));
  /* For the kernel, and for code that was named on another device, only a build id can show that a file here is the
   * right one. */
  bool needs_build_id = binary->is_kernel || binary->list;
  binary->list = NULL;
  if (binary->kind == BINARY_FUNCTION || (needs_build_id && !binary->build_id)) return SQLITE_OK;
  return (binary->is_kernel ? resolver_open_files : resolver_open)(&finder->resolver, binary, &finder->status);
}

static void find_without_file(const FunctionPlace *place, FunctionCode *code) {
  uint64_t address = address_in_memory(place), offset;
  if (holds(place, address)) {
    set_bounds(code, place, address, place->start, place->end);
  } else if (find_offset(place->rel_pc, place->start, place->end, PAGE, &offset)) {
    set_bounds(code, place, place->start + offset, place->start, place->end);
  }
}

/* Where a saved profile has no build id, the file must at least still have this function in the same place. */
static int find_in_file(CodeFinder *finder, const FunctionPlace *place, FunctionCode *code) {
  Resolver *resolver = &finder->resolver;
  uint64_t address;
  Symbol *symbol;
  find_without_file(place, code);
  if (!resolver->binary || !resolver_address(resolver, place->mapping, place->rel_pc, &address)) return SQLITE_OK;
  TRY(resolver_find(resolver, place->mapping, place->rel_pc, &symbol));
  if (symbol && strcmp(symbol->name, place->symbol) != 0) symbol = NULL;
  bool is_unmoved = symbol && symbol->start == place->start && symbol->end == place->end;
  if (finder->binary.is_named && !finder->binary.build_id && !is_unmoved) return SQLITE_OK;
  if (symbol && !place->end) {
    set_bounds(code, place, address, symbol->start, symbol->end);
  } else {
    set_bounds(code, place, address, place->start, place->end);
  }
  code->files = &resolver->files;
  take_bytes(finder, CODE_IN_FILE, &resolver->files.code, code);
  return SQLITE_OK;
}

static int find_in_dump(CodeFinder *finder, const FunctionPlace *place, FunctionCode *code) {
  const Mapping *mapping = place->mapping;
  set_bounds(code, place, address_in_memory(place), mapping->start, mapping->end);
  if (mapping->end - mapping->start > LARGEST_FUNCTION) return SQLITE_OK;
  TRY(dumped_code_open(&finder->dump, finder->sources, finder->binary.path));
  TRY(dumped_code_read(&finder->dump, finder->sources, place->symbol, mapping, &finder->bytes));
  if (finder->bytes.left) finder->origin = CODE_IN_DUMP;
  finder->machine = finder->dump.machine;
  return SQLITE_OK;
}

static void find_in_perf_map(CodeFinder *finder, const FunctionPlace *place, FunctionCode *code) {
  uint64_t address = address_in_memory(place);
  const Symbol *symbol = finder->resolver.binary ? jit_map_find(&finder->resolver.jit, address) : NULL;
  if (symbol && strcmp(symbol->name, place->symbol) != 0) symbol = NULL;
  set_bounds(code, place, address, symbol ? symbol->start : 0, symbol ? symbol->end : 0);
}

/* The function in vmlinux or in the module's file, and the frame's offset in it. Static functions may share a name. */
static const Symbol *find_kernel_symbol(const CodeFinder *finder, const FunctionPlace *place, uint64_t *offset) {
  const SymbolTable *table = &finder->resolver.own;
  const Symbol *found = NULL;
  uint64_t address = place->rel_pc + finder->resolver.shift;
  bool is_placed = finder->binary.kind == BINARY_MODULE || finder->binary.host->reference_address;
  for (uint32_t i = 0; i < table->symbols.count; i++) {
    const Symbol *symbol = &table->symbols.items[i];
    if (!symbol->name || strcmp(symbol->name, place->symbol) != 0) continue;
    /* kallsyms has no sizes, so its functions include the padding after them. */
    uint64_t end = place->end ? symbol->start + (place->end - place->start) : symbol->end, at = address - symbol->start;
    if (is_placed ? at >= end - symbol->start : !find_kernel_offset(place, symbol->start, end, &at)) continue;
    if (found && found->start != symbol->start) return NULL;
    found = symbol;
    *offset = at;
  }
  return found;
}

static int find_in_kcore(CodeFinder *finder, const FunctionPlace *place, FunctionCode *code) {
  TRY(kcore_open(&finder->kcore, finder->sources, finder->binary.host));
  if (!finder->kcore.file.elf) return SQLITE_OK;
  uint64_t address = address_in_memory(place);
  Symbol symbol = {code->start, code->end};
  if (!symbol.end) TRY(kcore_find(&finder->kcore, address, &symbol));
  set_bounds(code, place, address, symbol.start, symbol.end);
  take_bytes(finder, CODE_IN_KCORE, &finder->kcore.file, code);
  return SQLITE_OK;
}

static void place_in_kernel(const CodeFinder *finder, const FunctionPlace *place, FunctionCode *code) {
  uint64_t address = address_in_memory(place), offset;
  if (finder->binary.kind == BINARY_FUNCTION) {
    set_bounds(code, place, address, place->mapping->start, place->mapping->end);
  } else if (find_kernel_offset(place, place->start, place->end, &offset)) {
    set_bounds(code, place, address, address - offset, address - offset + (place->end - place->start));
  } else {
    set_bounds(code, place, address, 0, 0);
  }
}

/* The kernel rewrites its own code as it starts, so kcore is preferred to the file. */
static int find_in_kernel(CodeFinder *finder, const FunctionPlace *place, FunctionCode *code) {
  place_in_kernel(finder, place, code);
  TRY(find_in_kcore(finder, place, code));
  uint64_t offset = 0;
  const Symbol *symbol = find_kernel_symbol(finder, place, &offset);
  if (!symbol) return SQLITE_OK;
  code->files = &finder->resolver.files;
  if (finder->origin == CODE_IN_KCORE) {
    code->file_shift = symbol->start + offset - address_in_memory(place);
    return SQLITE_OK;
  }
  bool is_in_padding = offset >= symbol->end - symbol->start;
  bool is_bounded = symbol->rank & RANK_SIZED && !is_in_padding;
  set_bounds(code, place, symbol->start + offset, symbol->start,
             is_bounded || !place->end ? symbol->end : symbol->start + (place->end - place->start));
  take_bytes(finder, CODE_IN_FILE, &code->files->code, code);
  return SQLITE_OK;
}

int code_finder_find(CodeFinder *finder, const FunctionPlace *place, FunctionCode *code) {
  finder->origin = CODE_NOWHERE;
  finder->bytes = (Bytes){0};
  *code = (FunctionCode){.binary = &finder->binary};
  TRY(open_binary(finder, place));
  BinaryKind kind = place->symbol ? finder->binary.kind : BINARY_NONE;
  if (kind == BINARY_FILE || kind == BINARY_VDSO) return find_in_file(finder, place, code);
  if (place->symbol && finder->binary.is_kernel) return find_in_kernel(finder, place, code);
  if (kind == BINARY_FUNCTION) return find_in_dump(finder, place, code);
  if (kind == BINARY_JIT) find_in_perf_map(finder, place, code);
  return SQLITE_OK;
}

int code_finder_name(CodeFinder *finder, uint64_t address, Symbol *found) {
  if (finder->origin == CODE_IN_KCORE) return kcore_find(&finder->kcore, address, found);
  if (finder->origin == CODE_IN_DUMP) {
    *found = (Symbol){address, .name = dumped_code_name_at(&finder->dump, address)};
    return SQLITE_OK;
  }
  const Symbol *symbol = symbol_table_find(&finder->resolver.stubs, address);
  if (!symbol) symbol = symbol_table_find(&finder->resolver.own, address);
  *found = symbol ? *symbol : (Symbol){0};
  return SQLITE_OK;
}

int code_finder_relocation(CodeFinder *finder, uint64_t address, const char **name) {
  *name = NULL;
  if (finder->origin != CODE_IN_FILE) return SQLITE_OK;
  if (!finder->has_relocations)
    TRY(relocations_read(&finder->relocations, &finder->resolver.files.code, &finder->resolver.own));
  finder->has_relocations = true;
  *name = relocations_find(&finder->relocations, address);
  return SQLITE_OK;
}

void code_finder_free(CodeFinder *finder) {
  resolver_free(&finder->resolver);
  relocations_free(&finder->relocations);
  kcore_close(&finder->kcore);
  dumped_code_close(&finder->dump);
}
