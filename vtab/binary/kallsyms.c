#include "vtab/binary/kallsyms.h"

#include <unistd.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

/* The list has no sizes, so the last symbol of the kernel or of a module is given this many bytes. */
enum { LAST_SYMBOL_SIZE = 4096, NOTES_SIZE = 4096 };

typedef struct {
  uint64_t address;
  char type;
  char *name, *module;
  size_t name_size;
} Line;

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static char *skip_blanks(char *at) {
  while (is_blank(*at)) at++;
  return at;
}

/* strtoull would take as long as all the rest of the parsing. */
static char *take_address(char *at, uint64_t *address) {
  static const uint8_t digits_plus_one[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                               12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
  if (at[0] == '0' && (at[1] | ' ') == 'x' && digits_plus_one[(uint8_t)at[2]]) at += 2;
  uint64_t value = 0, lost = 0;
  for (unsigned digit; (digit = digits_plus_one[(uint8_t)*at]); at++) {
    lost |= value >> 60;
    value = value << 4 | (digit - 1);
  }
  *address = lost ? UINT64_MAX : value;
  return at;
}

/* "ffffffffc0001000 t name\t[module]" */
static bool line_parse(char *text, Line *line) {
  char *end = take_address(skip_blanks(text), &line->address);
  if (!is_blank(*end) || strchr(end, '\r')) return false;
  end = skip_blanks(end);
  line->type = *end;
  if (!line->type || !is_blank(end[1])) return false;
  line->name = end = skip_blanks(end + 1);
  line->name_size = strcspn(end, " \t");
  line->module = end = skip_blanks(end + line->name_size);
  if (*end) end[strcspn(end, " \t")] = '\0';
  line->name[line->name_size] = '\0';
  return line->name_size > 0;
}

/* *own_list caches the id of the kernel's own list, which has most lines. It starts as NO_ID. */
static int add_line(Kallsyms *kallsyms, const Line *line, uint32_t *own_list) {
  uint32_t id = *line->module ? NO_ID : *own_list;
  if (id == NO_ID)
    TRY(map_intern(&kallsyms->list_by_module, key_of_text(line->module), &kallsyms->lists, &id, (KernelList){0}));
  if (!*line->module) *own_list = id;
  char type = (char)(line->type | ' ');
  if (type == 'w') type = 't';
  /* A symbol that is not kept still marks the end of the one before it. */
  bool is_kept = type == 't' || (kallsyms->keeps_data && strchr("bdgrsv", type));
  TRY(array_push(&kallsyms->lists.items[id], (Keyed){line->address, is_kept ? kallsyms->names.count + 1 : NO_ID}));
  line->name[-1] = type; /* this overwrites a blank */
  return is_kept ? buffer_append(&kallsyms->names, line->name - 1, line->name_size + 2) : SQLITE_OK;
}

static int read_lines(Kallsyms *kallsyms, LineReader *reader, Job *job) {
  bool has_lines = false;
  uint32_t own_list = NO_ID;
  for (uint64_t number = 0;; number++) {
    char *text;
    Line line;
    TRY(job_poll_at(job, number));
    TRY(line_reader_next(reader, &text));
    if (!text) break;
    if (!line_parse(text, &line)) continue;
    has_lines = true;
    if (line.address) TRY(add_line(kallsyms, &line, &own_list));
  }
  if (has_lines) kallsyms->problem = kallsyms->lists.count ? PROBLEM_NO_SYMBOL : PROBLEM_KERNEL_HIDDEN;
  for (uint32_t i = 0; i < kallsyms->lists.count; i++)
    TRY(keyed_sort(kallsyms->lists.items[i].items, kallsyms->lists.items[i].count));
  return SQLITE_OK;
}

/* Does nothing once a list has been read. Takes ownership of `path`, which is NULL when out of memory. */
static int try_list(Kallsyms *kallsyms, char *path, Job *job) {
  if (!path) return SQLITE_NOMEM;
  LineReader reader = {.fd = kallsyms->lists.count ? -1 : file_open_optional(path, job)};
  int rc = reader.fd >= 0 ? read_lines(kallsyms, &reader, job) : SQLITE_OK;
  file_close(&reader.fd);
  line_reader_free(&reader);
  sqlite3_free(path);
  return rc;
}

static bool running_kernel_has_build_id(const char *build_id, const Job *job) {
  uint8_t notes[NOTES_SIZE];
  char running[BUILD_ID_TEXT_SIZE] = "";
  int fd = file_open_optional("/sys/kernel/notes", job);
  ssize_t size = fd < 0 ? 0 : file_read_at(fd, notes, sizeof notes, 0);
  file_close(&fd);
  if (size > 0) notes_build_id(notes, (size_t)size, running);
  return build_ids_match(running, build_id);
}

/* A recording from a pipe, or an unfinished one, has no build ids. The running kernel is then accepted only if it lies
 * at exactly the recorded addresses. */
static bool lies_where_recorded(const Kallsyms *kallsyms, const Host *host) {
  const KernelList *list = kallsyms_list(kallsyms, NULL);
  if (!list || kallsyms_address_of(kallsyms, list, host->reference_name) != host->reference_address) return false;
  uint32_t at = keyed_count_below(list->items, list->count, host->text_end);
  return host->release || (at < list->count && list->items[at].key == host->text_end);
}

static bool may_be_running(const Host *host, const Job *job) {
  return host->kernel_build_id ? running_kernel_has_build_id(host->kernel_build_id, job) : release_is_running(host);
}

static char *cached_list_path(const Host *host) { return build_id_cache_path(host->kernel_build_id, "/kallsyms"); }

static int try_running_kernel(Kallsyms *kallsyms, const Host *host, Job *job) {
  if (!may_be_running(host, job)) return SQLITE_OK;
  TRY(try_list(kallsyms, sqlite3_mprintf("/proc/kallsyms"), job));
  if (kallsyms->lists.count && !host->kernel_build_id && !lies_where_recorded(kallsyms, host)) {
    kallsyms_free(kallsyms);
    kallsyms->problem = PROBLEM_OTHER_KERNEL;
  }
  return SQLITE_OK;
}

int kallsyms_load(Kallsyms *kallsyms, const SymbolSources *sources, const Host *host, Job *job) {
  kallsyms->problem = PROBLEM_OTHER_KERNEL;
  if (sources->kallsyms) {
    TRY(try_list(kallsyms, sqlite3_mprintf("%s", sources->kallsyms), job));
    if (kallsyms->problem != PROBLEM_OTHER_KERNEL) return SQLITE_OK;
    return job_fail(job,
                    "option kallsyms: '%s' has no line of the form \"ffffffff81000000 T name\"; give a plain copy "
                    "of /proc/kallsyms",
                    sources->kallsyms);
  }
  if (host->kallsyms) TRY(try_list(kallsyms, sqlite3_mprintf("%s", host->kallsyms), job));
  if (kallsyms->lists.count) return SQLITE_OK;
  if (!host->reference_address) { /* no list from another boot can be placed */
    kallsyms->problem = PROBLEM_KERNEL_HIDDEN;
    return SQLITE_OK;
  }
  if (host->kernel_build_id) TRY(try_list(kallsyms, cached_list_path(host), job));
  return kallsyms->lists.count ? SQLITE_OK : try_running_kernel(kallsyms, host, job);
}

int kallsyms_are_live(const SymbolSources *sources, const Host *host, bool *are_live) {
  *are_live = !sources->kallsyms && !host->kallsyms && host->reference_address && may_be_running(host, sources->job);
  if (!*are_live || !host->kernel_build_id) return SQLITE_OK;
  char *cached = cached_list_path(host);
  if (!cached) return SQLITE_NOMEM;
  *are_live = access(cached, R_OK) != 0;
  sqlite3_free(cached);
  return SQLITE_OK;
}

bool kallsyms_are_alike(const SymbolSources *sources, const Host *a, const Host *b) {
  if (sources->kallsyms) return true;
  if (a->kallsyms != b->kallsyms || a->kernel_build_id != b->kernel_build_id) return false;
  if (a->kernel_build_id && a->reference_address && b->reference_address) return true;
  return a->release == b->release && a->reference_name == b->reference_name &&
         a->reference_address == b->reference_address && a->text_end == b->text_end;
}

const KernelList *kallsyms_list(const Kallsyms *kallsyms, const char *module) {
  uint32_t id = map_get(&kallsyms->list_by_module, key_of_text(module ? module : ""));
  return id == NO_ID ? NULL : &kallsyms->lists.items[id];
}

static const char *name_at(const Kallsyms *kallsyms, Keyed entry) {
  return (const char *)kallsyms->names.items + entry.id;
}

static int type_at(const Kallsyms *kallsyms, Keyed entry) {
  return entry.id == NO_ID ? 0 : name_at(kallsyms, entry)[-1];
}

uint64_t kallsyms_address_of(const Kallsyms *kallsyms, const KernelList *list, const char *name) {
  for (uint32_t i = 0; i < list->count; i++) {
    if (type_at(kallsyms, list->items[i]) == 't' && (!name || !strcmp(name_at(kallsyms, list->items[i]), name)))
      return list->items[i].key;
  }
  return 0;
}

/* Of several names for one address the last wins, as in perf. */
int kallsyms_find(Kallsyms *kallsyms, const KernelList *list, uint64_t address, Symbol **symbol) {
  *symbol = NULL;
  uint32_t end = keyed_count_below(list->items, list->count, address + 1), id;
  if (!end || (end == list->count && address - list->items[end - 1].key >= LAST_SYMBOL_SIZE)) return SQLITE_OK;
  const Keyed *entry = &list->items[end - 1];
  while (entry->id == NO_ID && entry > list->items && entry[-1].key == entry->key) entry--;
  if (entry->id == NO_ID) return SQLITE_OK;
  TRY(map_intern(&kallsyms->found_by_name, (Key){entry->id}, &kallsyms->found, &id,
                 (Symbol){entry->key, end < list->count ? list->items[end].key : entry->key + LAST_SYMBOL_SIZE,
                          .name = name_at(kallsyms, *entry), .function = NO_ID}));
  *symbol = &kallsyms->found.items[id];
  return SQLITE_OK;
}

/* Whether the name is one that the linker script puts at the border of a section. Such a symbol covers no addresses. */
static bool marks_border(const char *name, bool is_code) {
  static const char *const borders[] = {"_etext", "_einittext", "_sinittext", "_sdata", "_edata", "_end", NULL};
  if (text_is_one_of(name, borders)) return true;
  if (!text_starts_with(name, "__")) return false;
  if (is_code)
    return text_ends_with(name, "text_end") || text_ends_with(name, "_rodata") || !strcmp(name, "__init_begin");
  return text_starts_with(name, "__start_") || text_starts_with(name, "__stop_") || text_starts_with(name, "__end_") ||
         text_ends_with(name, "_start") || text_ends_with(name, "_begin") || text_ends_with(name, "_stop") ||
         text_ends_with(name, "_end");
}

/* Nothing shows where the last symbol of a section ends, but the rest of its page belongs to no other. */
Cover kallsyms_cover(const Kallsyms *kallsyms, const KernelList *list, uint64_t address) {
  uint32_t next = keyed_count_below(list->items, list->count, address + 1);
  for (uint32_t at = next; at-- > 0 && list->items[at].key == list->items[next - 1].key;) {
    Keyed entry = list->items[at];
    int type = type_at(kallsyms, entry);
    if (!type || marks_border(name_at(kallsyms, entry), type == 't')) continue;
    bool has_end =
        next < list->count && (type_at(kallsyms, list->items[next]) == type || list == kallsyms_list(kallsyms, NULL));
    if (!has_end && address / LAST_SYMBOL_SIZE != entry.key / LAST_SYMBOL_SIZE) break;
    return (Cover){name_at(kallsyms, entry), address - entry.key, .is_variable = type != 't'};
  }
  return (Cover){0};
}

void kallsyms_free(Kallsyms *kallsyms) {
  for (uint32_t i = 0; i < kallsyms->lists.count; i++) array_free(&kallsyms->lists.items[i]);
  array_free(&kallsyms->lists);
  map_free(&kallsyms->list_by_module);
  array_free(&kallsyms->names);
  array_free(&kallsyms->found);
  map_free(&kallsyms->found_by_name);
}
