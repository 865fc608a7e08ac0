#include "vtab/profile/functions.h"

#include "vtab/symbols/demangle.h"
#include "vtab/symbols/resolver.h"

typedef struct {
  Profile *profile;
  Resolver resolver;
  Map by_identity;
  Buffer text;
} FunctionBuilder;

void step_clean(char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (text[i] == ';') text[i] = ':';
    if (text[i] == '\r' || text[i] == '\n') text[i] = ' ';
  }
}

static int step_intern(Strings *strings, const char *text, const char **step) {
  *step = text;
  if (!strpbrk(text, ";\r\n")) return SQLITE_OK;
  char *copy = sqlite3_mprintf("%s", text);
  if (copy) step_clean(copy, strlen(copy));
  int rc = copy ? strings_intern(strings, copy, SIZE_MAX, step) : SQLITE_NOMEM;
  sqlite3_free(copy);
  return rc;
}

int function_add(Profile *profile, Function function, uint32_t *id) {
  const char *const name[] = {function.name, function.module};
  Key key = key_of_bytes(name, sizeof name);
  *id = profile->functions.count;
  function.namesake = MIN(map_get(&profile->function_by_name, key), *id);
  function.step = function.name ? function.name : function.module;
  if (!function.name && function.module[0] != '[')
    TRY(strings_format(&profile->strings, &function.step, "[%s]", function.module));
  TRY(step_intern(&profile->strings, function.step, &function.step));
  function.step_size = (uint32_t)strlen(function.step);
  TRY(array_push(&profile->functions, function));
  return map_put(&profile->function_by_name, key, function.namesake);
}

/* `address` tells apart static functions that nothing else does. */
static int function_intern(FunctionBuilder *builder, Function function, uint64_t address, uint32_t *id) {
  uint64_t identity[] = {(uintptr_t)function.name, (uintptr_t)function.module, (uintptr_t)function.file,
                         (uintptr_t)function.symbol, address};
  Key key = key_of_bytes(identity, sizeof identity);
  *id = map_get(&builder->by_identity, key);
  if (*id != NO_ID) return SQLITE_OK;
  TRY(function_add(builder->profile, function, id));
  return map_put(&builder->by_identity, key, *id);
}

static int function_of_symbol(FunctionBuilder *builder, const Binary *binary, Symbol *symbol) {
  Strings *strings = &builder->profile->strings;
  Function function = {.module = binary->module};
  TRY(strings_intern(strings, symbol->name, SIZE_MAX, &function.symbol));
  if (symbol->file) TRY(strings_intern(strings, symbol->file, SIZE_MAX, &function.file));
  if (!binary_is_jit(binary)) TRY(demangle(symbol->name, &builder->text));
  const char *name = binary_is_jit(binary) ? symbol->name : (const char *)builder->text.items;
  TRY(strings_intern(strings, name, builder->resolver.embedded ? size_without_parameters(name) : SIZE_MAX,
                     &function.name));
  return function_intern(builder, function, symbol->start, &symbol->function);
}

static int resolve_frames(void *context, Binary *binary, Keyed *frames, uint32_t count) {
  FunctionBuilder *builder = context;
  Profile *profile = builder->profile;
  Job *job = builder->resolver.sources->job;
  TRY(resolver_open(&builder->resolver, binary));
  uint32_t unresolved = NO_ID;
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(job, i));
    Frame *frame = &profile->frames.items[frames[i].id];
    Symbol *symbol;
    TRY(resolver_find(&builder->resolver, &profile->mappings.items[frame->mapping], frame->rel_pc, &symbol));
    if (symbol && symbol->function == NO_ID) TRY(function_of_symbol(builder, binary, symbol));
    if (!symbol && unresolved == NO_ID)
      TRY(function_intern(builder, (Function){.module = binary->module}, 0, &unresolved));
    frame->function = symbol ? symbol->function : unresolved;
  }
  return job_poll(job);
}

int frames_visit_by_binary(Profile *profile, FrameVisitor *visit, void *context, Job *job) {
  uint32_t count = profile->frames.count;
  Keyed *frames = items_new(count, sizeof *frames);
  if (!frames) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < count; i++)
    frames[i] = (Keyed){profile->mappings.items[profile->frames.items[i].mapping].binary, i};
  int rc = keyed_sort(frames, count);
  for (uint32_t start = 0, size; !rc && start < count; start += size) {
    size = keyed_count_below(frames + start, count - start, frames[start].key + 1);
    progress_show(job->progress, "reading symbols", start, count);
    rc = visit(context, &profile->binaries.items[frames[start].key], frames + start, size);
  }
  sqlite3_free(frames);
  return rc;
}

int functions_build(Profile *profile, Job *job) {
  SymbolSources sources = profile_symbol_sources(profile, job);
  FunctionBuilder builder = {
      profile, {&sources, kernel_among(profile->binaries.items, profile->binaries.count), profile->kernel_lookahead}};
  Function nothing = {0};
  int rc = strings_format(&profile->strings, &nothing.module, UNKNOWN_NAME);
  if (!rc) rc = function_intern(&builder, nothing, 0, &(uint32_t){NO_FUNCTION});
  if (!rc) rc = frames_visit_by_binary(profile, resolve_frames, &builder, job);
  resolver_free(&builder.resolver);
  map_free(&builder.by_identity);
  array_free(&builder.text);
  return rc;
}

void functions_clear(Profile *profile) {
  array_free(&profile->functions);
  map_free(&profile->function_by_name);
}
