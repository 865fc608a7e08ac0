#include "vtab/import/script/names.h"

#include "vtab/base/file.h"
#include "vtab/binary/demangle.h"

/* The kernel's addresses start with 0xff, or on POWER with 0xc00. The very highest are not its own: they are the page
 * of [vsyscall], and the markers in call chains. */
static bool is_kernel_address(uint64_t address) {
  return address >= UINT64_C(0xc000000000000000) && address < UINT64_C(0xffffffffff600000) &&
         (address >> 56 == 0xff || address >> 52 == 0xc00);
}

static bool is_kernel_module(const char *path) {
  static const char *const of_processes[] = {"[vdso", "[vsyscall]", "[vvar",     "[heap]",    "[stack",
                                             "[anon", "[vectors]",  "[sigpage]", "[uprobes]", "[JIT]"};
  const char *suffix = strstr(path_base_name(path), ".ko");
  if (*path != '[')
    return suffix &&
           text_is_one_of(suffix, (const char *const[]){".ko", ".ko.gz", ".ko.xz", ".ko.zst", ".ko.debug", NULL});
  for (size_t i = 0; i < COUNT_OF(of_processes); i++) {
    if (text_starts_with(path, of_processes[i])) return false;
  }
  return true;
}

static bool is_jit(const char *base) {
  return (text_starts_with(base, "perf-") && text_ends_with(base, ".map")) || text_starts_with(base, "jitted-");
}

/* For the kernel, perf prints the file in which it found the symbols. That may be a vmlinux, or a copy in perf's
 * cache. */
int name_module(Strings *strings, const FrameLine *frame, NamedModule *module) {
  bool is_high = is_kernel_address(frame->address);
  *module = (NamedModule){is_high ? CODE_KERNEL : CODE_USER};
  TRY(intern(strings, frame->path, &module->path));
  if (!module->path)
    return strings_format(strings, &module->module, is_high && !frame->has_module ? KERNEL_NAME : UNKNOWN_NAME);
  const char *path = module->path, *base = path_base_name(path);
  bool is_image = text_starts_with(path, "[kernel.") || text_starts_with(base, "vmlinux");
  if (!is_image && (is_kernel_module(path) || text_starts_with(path, "bpf_"))) {
    module->kind = CODE_KERNEL;
    return kernel_module_name(strings, path, &module->module);
  }
  if (is_image || (is_high && *path == '/' && !is_jit(base))) {
    module->kind = CODE_KERNEL;
    return strings_format(strings, &module->module, KERNEL_NAME);
  }
  if (is_jit(base)) module->kind = CODE_JIT;
  return strings_intern(strings, *path == '[' ? path : base, SIZE_MAX, &module->module);
}

/* Where perf prints the parameters of a function template, it also puts the return type before the name. */
static Text without_return_type(Text name) {
  if (last_of(name) != '>') return name;
  const char *start = name.at;
  int64_t depth = 0;
  for (const char *at = name.at; at < end_of(name) && (depth || !begins(from(name, at), "operator")); at++) {
    depth += (*at == '<' || *at == '(' || *at == '{') - (*at == '>' || *at == ')' || *at == '}');
    if (*at == ' ' && !depth) start = at + 1;
  }
  return from(name, start);
}

/* Older versions of perf, and newer ones with -v, print the parameters of C++ functions. */
static Text without_parameters(char *name) {
  char *clone = strstr(name, " [clone ");
  if (clone) *clone = '\0';
  Text whole = {name, strlen(name)}, bare = {name, size_without_parameters(name)};
  if (bare.size == whole.size || ends(bare, "operator") || last_of(bare) == ' ' || last_of(bare) == '.') return whole;
  return without_return_type(bare);
}

int name_function(Strings *strings, Text symbol, CodeKind kind, Buffer *scratch, NamedFunction *function) {
  *function = (NamedFunction){0};
  TRY(intern(strings, symbol, &function->symbol));
  if (!function->symbol) return SQLITE_OK;
  TRY((kind == CODE_JIT ? demangle_jit : demangle)(function->symbol, scratch));
  char *name = (char *)scratch->items;
  bool is_as_printed = kind != CODE_JIT && !strcmp(name, function->symbol);
  return intern(strings, is_as_printed ? without_parameters(name) : (Text){name, strlen(name)}, &function->name);
}
