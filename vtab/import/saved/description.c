/* Files, facts and events. All are read before any is added, so that a damaged file leaves nothing in the model. */
#include "vtab/import/event_kinds.h"
#include "vtab/import/saved/format.h"
#include "vtab/import/saved/parts.h"

typedef struct {
  ARRAY(Fact) facts;
  ARRAY(File) files;
  IdArray sockets; /* the files' `first_socket` are indexes into this */
  Events events;
  Map event_by_column;
} Description;

static int read_fact(Scan *row, void *context) {
  Description *description = context;
  Fact fact = {scan_text(row, 0), scan_text(row, 1), scan_number_or(row, 2, NO_VALUE)};
  TRY(require(row, fact.name));
  row->restorer->file->has_inlines |= !strcmp(fact.name, "inlines") && fact.number > 0;
  return array_push(&description->facts, fact);
}

static int read_file(Scan *row, void *context) {
  Description *description = context;
  File file = {scan_text(row, 1),
               scan_text(row, 2),
               (uint64_t)scan_number(row, 3),
               (uint64_t)scan_number(row, 4),
               row->restorer->file->has_inlines,
               .is_checked = true};
  TRY(require(row, file.path && scan_number(row, 0) == row->number));
  return array_push(&description->files, file);
}

static int read_socket(Scan *row, void *context) {
  Description *description = context;
  uint32_t id = scan_id(row, 0, (IdSpan){0, description->files.count});
  TRY(row->restorer->fault);
  File *file = &description->files.items[id];
  if (!file->cpu_count) file->first_socket = description->sockets.count;
  TRY(require(row, scan_number(row, 1) == file->cpu_count++));
  return array_push(&description->sockets, scan_optional_id(row, 2, (IdSpan){0, NO_ID}));
}

static int read_event(Scan *row, void *context) {
  Description *description = context;
  const SavedFile *file = row->restorer->file;
  const char *unit = scan_text(row, 6);
  Event event = {.label = scan_text(row, 1),
                 .name = scan_text(row, 2),
                 .column_name = scan_text(row, 3),
                 .identity = scan_text(row, 4),
                 .cgroup = scan_text(row, 5),
                 .unit = unit,
                 .counts_time = unit && !strcmp(unit, "ns"),
                 .type = (uint32_t)scan_number_or(row, 7, NO_ID),
                 .config = (uint64_t)scan_number(row, 8),
                 .group = scan_optional_id(row, 9, (IdSpan){0, MAX_EVENTS}),
                 .is_leader = scan_number(row, 10),
                 .rate = value_bits(scan_value(row, 11)),
                 .is_frequency = scan_number(row, 12),
                 .has_history = scan_number(row, 13),
                 .cmdline = scan_text(row, 14)};
  TRY(require(row, scan_number(row, 0) == row->number && row->number < MAX_EVENTS));
  TRY(require(row, event.label && event.name && event.column_name && event.identity));
  event.is_tracepoint = event.type == TYPE_TRACEPOINT;
  event.is_read = schema_has_column(file->db, file->schema, "perf_sample_counters", event.column_name);
  event.column = MIN(map_get(&description->event_by_column, key_of_pointer(event.column_name)), row->number);
  TRY(map_put(&description->event_by_column, key_of_pointer(event.column_name), event.column));
  return array_push(&description->events, event);
}

static int read_description(Restorer *restorer, Description *description) {
  TRY(scan_all(restorer, "SELECT name, str_value, int_value FROM @metadata ORDER BY id", read_fact, description));
  TRY(scan_all(restorer,
               restorer->file->format == 1 ? "SELECT 0, (SELECT str_value FROM @metadata WHERE name = 'path'),"
                                             "  (SELECT str_value FROM @metadata WHERE name = 'hostname'), 0, 0"
                                           : "SELECT id, path, hostname, wall_clock_ns, sample_clock_ns "
                                             "FROM @perf_file JOIN @_file USING (id) ORDER BY id",
               read_file, description));
  if (saved_file_has(restorer->file, "_socket", "socket"))
    TRY(scan_all(restorer, "SELECT file_id, cpu, socket FROM @_socket ORDER BY 1, 2", read_socket, description));
  TRY(scan_all(restorer,
               "SELECT id, event, name, column_name, identity, cgroup, unit, type, config, group_id, is_leader,"
               "  coalesce(sample_period, sample_freq), sample_freq NOT NULL, has_history, cmdline "
               "FROM @perf_event JOIN @_event USING (id) JOIN @perf_session USING (id) ORDER BY id",
               read_event, description));
  return description->files.count && description->events.count ? SQLITE_OK : SQLITE_CORRUPT;
}

static int add_description(Restorer *restorer, Description *description, const char *path) {
  Builder *builder = restorer->builder;
  SavedFile *saved = restorer->file;
  if (path && description->files.count == 1)
    TRY(strings_intern(builder->model->strings, path, SIZE_MAX, &description->files.items[0].path));
  TRY(array_reserve(&saved->events, description->events.count));
  saved->events.count = description->events.count;
  TRY(builder_add_events(builder, &description->events, saved->events.items));
  saved->first_file = builder->model->files.count;
  saved->file_count = description->files.count;
  for (uint32_t i = 0, id; i < saved->file_count; i++) {
    const File *file = &description->files.items[i];
    TRY(builder_add_file(builder, *file, &id));
    if (file->cpu_count)
      TRY(builder_set_sockets(builder, id, description->sockets.items + file->first_socket, file->cpu_count));
  }
  for (uint32_t i = 0; i < description->facts.count; i++) TRY(builder_add_fact(builder, description->facts.items[i]));
  return SQLITE_OK;
}

int description_restore(Restorer *restorer, const char *path) {
  Description description = {0};
  int rc = read_description(restorer, &description);
  if (!rc) rc = add_description(restorer, &description, path);
  array_free(&description.facts);
  array_free(&description.files);
  array_free(&description.sockets);
  array_free(&description.events);
  map_free(&description.event_by_column);
  return rc;
}
