#include "ext/perfetto/library.h"

#include "vtab/base/string_pool.h"

#define COUNTERS "linux.perf.counters"

typedef struct {
  const char *module, *name, *kind, *signature, *doc;
} LibraryEntry;

/* These are the library's entries that are written in C. Each takes a schema as an optional last argument. */
static const struct {
  LibraryEntry entry;
  int arity;
} native_entries[] = {
    {{PRELUDE, "trace_start", "function", "trace_start() RETURNS TIMESTAMP",
      "The time of the profile's first sample or state.\n\nExample:\n"
      "  SELECT trace_start();"},
     0},
    {{PRELUDE, "trace_end", "function", "trace_end() RETURNS TIMESTAMP",
      "The time of the profile's last sample or state.\n\nExample:\n"
      "  SELECT trace_end();"},
     0},
    {{PRELUDE, "trace_dur", "function", "trace_dur() RETURNS DURATION",
      "The time from trace_start() to trace_end().\n\nExample:\n"
      "  SELECT trace_dur();"},
     0},
    {{PRELUDE, "to_monotonic", "function", "to_monotonic(ts TIMESTAMP) RETURNS LONG",
      "The time on the monotonic clock."},
     1},
    {{PRELUDE, "to_realtime", "function", "to_realtime(ts TIMESTAMP) RETURNS LONG",
      "The time in nanoseconds since 1970."},
     1},
    {{PRELUDE, "abs_time_str", "function", "abs_time_str(ts TIMESTAMP) RETURNS STRING", "The date and time as text."},
     1},
    {{COUNTERS, "linux_perf_counter_for_sample", "function",
      "linux_perf_counter_for_sample(sample_id LONG, name STRING) RETURNS DOUBLE",
      "The counter's running total at that sample; NULL if the sample has none of that name, "
      "label or column name.\n\nExample:\n"
      "  SELECT id, linux_perf_counter_for_sample(id, 'page-faults') AS value FROM perf_sample ORDER BY id LIMIT 3;"},
     2},
    {{COUNTERS, "_linux_perf_counter_run", "function",
      "_linux_perf_counter_run(sample_id LONG, name STRING) RETURNS LONG",
      "Identifies the run that the sample's value of a counter belongs to. A run is a series of values of one "
      "counter,\n"
      "on one CPU or thread, that never go down.\n\nExample:\n"
      "  SELECT id, _linux_perf_counter_run(id, 'page-faults') AS value FROM perf_sample ORDER BY id LIMIT 3;"},
     2},
    {{COUNTERS, "_linux_perf_counter_rise", "function",
      "_linux_perf_counter_rise(sample_id LONG, name STRING) RETURNS LONG",
      "Gives the counter's exact increase from the start of its run to the sample. _linux_perf_counter_run says what\n"
      "a run is.\n\nExample:\n"
      "  SELECT id, _linux_perf_counter_rise(id, 'page-faults') AS value FROM perf_sample ORDER BY id LIMIT 3;"},
     2},
};

bool library_reads_profile(const Token *word, int *arity) {
  for (size_t i = 0; i < COUNT_OF(native_entries); i++) {
    *arity = native_entries[i].arity;
    if (token_is(word, native_entries[i].entry.name)) return true;
  }
  return false;
}

typedef int DefinitionVisitor(void *context, const Module *module, Span statement, const Definition *definition);

static int visit_definitions(const Module *module, DefinitionVisitor *visit, void *context, Job *job) {
  Source source = {module->text, .module = module->name};
  Tokens tokens = {0};
  int rc;
  for (const char *position = module->text; !(rc = statement_read(&source, &position, &tokens, job)) && tokens.count;) {
    if (!statement_is_definition(span_of(&tokens))) continue;
    Definition definition = {0};
    rc = definition_parse(span_of(&tokens), &definition, job);
    if (!rc && definition.kind != DEFINE_INDEX) rc = visit(context, module, span_of(&tokens), &definition);
    definition_free(&definition);
    if (rc) break;
  }
  array_free(&tokens);
  return rc;
}

typedef struct {
  const char *name;
  char *text;
} MacroSearch;

static int match_macro(void *context, const Module *module, Span statement, const Definition *definition) {
  (void)module;
  MacroSearch *search = context;
  if (strcmp(definition->name, search->name) != 0) return SQLITE_OK;
  search->text = span_text(statement);
  return search->text ? SQLITE_DONE : SQLITE_NOMEM;
}

int prelude_macro(const char *name, OwnedDefinition **macro, Job *job) {
  const Module *prelude = library_modules;
  while (strcmp(prelude->name, PRELUDE) != 0) prelude++;
  MacroSearch search = {name};
  *macro = NULL;
  int rc = visit_definitions(prelude, match_macro, &search, job);
  return rc == SQLITE_DONE ? owned_definition_parse(search.text, macro, job) : rc;
}

typedef struct {
  ARRAY(LibraryEntry) entries;
  Strings strings;
} Listing;

/* The comment lines directly above a statement, without their dashes. */
static char *doc_of(const Token *first) {
  const char *start = first->text - first->space, *end = first->text;
  for (const char *blank; (blank = memmem(start, (size_t)(end - start), "\n\n", 2));) start = blank + 2;
  sqlite3_str *doc = sqlite3_str_new(NULL);
  for (int size; start < end; start += size + 1) {
    size = (int)strcspn(start, "\n");
    int dashes = text_starts_with(start, "-- ") ? 3 : text_starts_with(start, "--") ? 2 : 0;
    if (dashes) sqlite3_str_appendf(doc, "%s%.*s", sqlite3_str_length(doc) ? "\n" : "", size - dashes, start + dashes);
  }
  bool is_empty = !sqlite3_str_errcode(doc) && !sqlite3_str_length(doc);
  char *text = sqlite3_str_finish(doc);
  return is_empty && !text ? sqlite3_mprintf("") : text;
}

static int list_entry(void *context, const Module *module, Span statement, const Definition *definition) {
  Listing *listing = context;
  LibraryEntry entry = {module->name, .kind = definition_kind_name(definition->kind)};
  char *signature = span_plain_text(definition->signature), *doc = doc_of(statement.at);
  int rc = signature && doc ? strings_format(&listing->strings, &entry.name, "%s", definition->name) : SQLITE_NOMEM;
  if (!rc) rc = strings_format(&listing->strings, &entry.signature, "%s", signature);
  if (!rc) rc = strings_format(&listing->strings, &entry.doc, "%s", doc);
  sqlite3_free(signature);
  sqlite3_free(doc);
  return rc ? rc : array_push(&listing->entries, entry);
}

static int open_stdlib(Rows *rows) {
  Listing *listing = rows->state;
  for (const Module *module = library_modules; module->name; module++) {
    TRY(visit_definitions(module, list_entry, listing, rows->job));
    for (size_t i = 0; i < COUNT_OF(native_entries); i++) {
      if (!strcmp(native_entries[i].entry.module, module->name))
        TRY(array_push(&listing->entries, native_entries[i].entry));
    }
  }
  return rows_use_array(rows, &listing->entries);
}

static void clear_stdlib(void *state) {
  Listing *listing = state;
  array_free(&listing->entries);
  strings_free(&listing->strings);
}

static const Column stdlib_columns[] = {
    {"module", "TEXT", FIELD(LibraryEntry, module)}, {"name", "TEXT", FIELD(LibraryEntry, name)},
    {"kind", "TEXT", FIELD(LibraryEntry, kind)},     {"signature", "TEXT", FIELD(LibraryEntry, signature)},
    {"doc", "TEXT", FIELD(LibraryEntry, doc)},       {0},
};
const Table stdlib_table = {"perfetto_stdlib", stdlib_columns,  .typical_rows = 50,
                            open_stdlib,       sizeof(Listing), clear_stdlib};
