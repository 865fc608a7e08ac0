#include "vtab/profile/frame_lines.h"

#include "vtab/base/file.h"
#include "vtab/profile/functions.h"
#include "vtab/symbols/resolver.h"

typedef struct {
  Profile *profile;
  Resolver resolver;
  DwarfFile file;
  Map function_by_symbol;
} SourceBuilder;

static Key key_of_symbol(const char *module, const char *symbol, const char *file) {
  const char *unit = file ? path_base_name(file) : "";
  uint64_t identity[] = {(uintptr_t)module, (uintptr_t)symbol, hash_of_bytes(unit, strlen(unit))};
  return key_of_bytes(identity, sizeof identity);
}

/* An inlined copy counts with the function's own code, where that was sampled too. */
static int function_of_inlined(SourceBuilder *builder, const char *module, SourceLine *source) {
  Key key = key_of_symbol(module, source->symbol, source->unit);
  source->function = map_get(&builder->function_by_symbol, key);
  if (source->function != NO_ID) return SQLITE_OK;
  /* A header's function is static in every unit that includes it, and is still one function. */
  bool is_in_unit = source->unit && source->file && !strcmp(source->unit, path_base_name(source->file));
  const char *file = is_in_unit ? source->unit : NULL;
  key = key_of_symbol(module, source->symbol, file);
  source->function = map_get(&builder->function_by_symbol, key);
  if (source->function != NO_ID) return SQLITE_OK;
  TRY(function_add(builder->profile, (Function){source->name, module, file, source->symbol}, &source->function));
  return map_put(&builder->function_by_symbol, key, source->function);
}

static int link_functions(SourceBuilder *builder) {
  Profile *profile = builder->profile;
  for (uint32_t id = 0; profile->options.inlines && id < profile->functions.count; id++) {
    const Function *function = &profile->functions.items[id];
    TRY(map_put(&builder->function_by_symbol, key_of_symbol(function->module, function->symbol, function->file), id));
    /* For copies that have no linker's name. */
    if (function->file)
      TRY(map_put(&builder->function_by_symbol, key_of_symbol(function->module, function->name, function->file), id));
  }
  for (uint32_t id = 0; id < profile->frames.count; id++) {
    const Frame *frame = &profile->frames.items[id];
    SourceLine *source = frame_source(profile, frame);
    if (!source) continue;
    for (; source->inlined; source++) {
      if (profile->options.inlines) TRY(function_of_inlined(builder, frame_binary(profile, frame)->module, source));
    }
    source->function = frame->function;
    if (profile->functions.items[frame->function].name) source->name = profile->functions.items[frame->function].name;
  }
  return SQLITE_OK;
}

static int describe_frames(void *context, Binary *original, Keyed *frames, uint32_t count) {
  SourceBuilder *builder = context;
  Profile *profile = builder->profile;
  Resolver *resolver = &builder->resolver;
  Binary binary = *original; /* what it says of its symbols stays as it is */
  bool is_placed_kernel = binary.kind == BINARY_KERNEL && binary.build_id && binary.reference.address;
  if (binary.kind != BINARY_FILE && binary.kind != BINARY_VDSO && !is_placed_kernel) return SQLITE_OK;
  dwarf_file_close(&builder->file);
  TRY(resolver_open_files(resolver, &binary));
  TRY(dwarf_file_open(resolver->sources, &binary, &resolver->files, ".debug_info", &builder->file));
  TRY(dwarf_file_add_supplement(resolver->sources, &builder->file));
  if (!builder->file.dwarf) return SQLITE_OK;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    const Frame *frame = &profile->frames.items[frames[i].id];
    uint64_t address;
    if (resolver_address(resolver, &profile->mappings.items[frame->mapping], frame->rel_pc, &address))
      frames[kept++] = (Keyed){address, frames[i].id};
  }
  TRY(keyed_sort(frames, kept));
  return source_lines_find(resolver->sources, &builder->file, frames, kept, &profile->source_lines,
                           profile->first_source);
}

int frame_lines_build(Profile *profile, Job *job) {
  SymbolSources sources = profile_symbol_sources(profile, job);
  SourceBuilder builder = {profile, {&sources}};
  profile->first_source = items_new_filled(profile->frames.count, sizeof *profile->first_source, FILL_NO_ID);
  int rc = profile->first_source ? frames_visit_by_binary(profile, describe_frames, &builder, job) : SQLITE_NOMEM;
  if (!rc) rc = link_functions(&builder);
  dwarf_file_close(&builder.file);
  resolver_free(&builder.resolver);
  map_free(&builder.function_by_symbol);
  return rc;
}

void frame_lines_clear(Profile *profile) {
  array_free(&profile->source_lines);
  sqlite3_free(profile->first_source);
  profile->first_source = NULL;
}
