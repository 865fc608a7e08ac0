#include <stdarg.h>

#include "vtab/model/builder/builder.h"

void builder_free(Builder *builder) {
  sqlite3_free(builder->recent_payloads);
  Map *maps[] = {&builder->samplers,       &builder->hosts,  &builder->formats,   &builder->binaries,
                 &builder->mappings,       &builder->frames, &builder->callsites, &builder->thread_by_tid,
                 &builder->process_by_pid, &builder->spaces, &builder->cgroups,   &builder->functions};
  for (size_t i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  array_free(&builder->kept);
  array_free(&builder->processes);
  array_free(&builder->runs);
}

int builder_add_run(Builder *builder, Run run, Binary kernel, uint32_t *id) {
  *id = builder->model->runs.count;
  run.kernel_image = NO_ID;
  TRY(array_push(&builder->runs, (RunMemory){kernel, EMPTY_SPACE}));
  return array_push(&builder->model->runs, run);
}

static int keep(Builder *builder, Map *known, Key key, const void *item, size_t size, uint32_t *id) {
  const void *copy = arena_keep(&builder->model->kept, item, size);
  return copy ? map_intern(known, key, &builder->kept, id, copy) : SQLITE_NOMEM;
}

int builder_keep_host(Builder *builder, Host host, const Host **kept) {
  uint64_t identity[] = {(uintptr_t)host.name,           (uintptr_t)host.release, (uintptr_t)host.kernel_build_id,
                         (uintptr_t)host.reference_name, host.reference_address,  host.text_end,
                         (uintptr_t)host.kallsyms};
  Key key = key_of_bytes(identity, sizeof identity);
  uint32_t id = map_get(&builder->hosts, key);
  if (id == NO_ID) TRY(keep(builder, &builder->hosts, key, &host, sizeof host, &id));
  *kept = builder->kept.items[id];
  return SQLITE_OK;
}

static Key key_of_format(const TraceFormat *format) {
  Key key = key_join(key_of_pointer(format->name), (Key){(uintptr_t)format->print_format, format->swap});
  for (uint32_t i = 0; i < format->fields.count; i++) {
    const TraceField *field = &format->fields.items[i];
    uint64_t layout[] = {(uintptr_t)field->name, field->offset,    field->size,   field->item_size,
                         field->place,           field->is_signed, field->is_text};
    key = key_join(key, key_of_bytes(layout, sizeof layout));
  }
  return key;
}

int builder_keep_format(Builder *builder, const TraceFormat *format, const TraceFormat **kept) {
  Key key = key_of_format(format);
  uint32_t id = map_get(&builder->formats, key);
  if (id == NO_ID) {
    TraceFormat copy = *format;
    copy.fields.items =
        arena_keep(&builder->model->kept, format->fields.items, format->fields.count * sizeof(TraceField));
    TRY(copy.fields.items ? keep(builder, &builder->formats, key, &copy, sizeof copy, &id) : SQLITE_NOMEM);
  }
  *kept = builder->kept.items[id];
  return SQLITE_OK;
}

int builder_keep_symbols(Builder *builder, SymbolList list, const SymbolList **kept) {
  list.symbols = arena_keep(&builder->model->kept, list.symbols, list.count * sizeof *list.symbols);
  *kept = list.symbols ? arena_keep(&builder->model->kept, &list, sizeof list) : NULL;
  return *kept ? SQLITE_OK : SQLITE_NOMEM;
}

/* Another run may have used the same id for another cgroup. Users join on the id, so this cgroup then gets a spare
 * one. */
int builder_add_cgroup(Builder *builder, uint32_t run, Cgroup cgroup) {
  Model *model = builder->model;
  Key recorded = {cgroup.id, run};
  if (map_get(&builder->cgroups, recorded) != NO_ID) return SQLITE_OK;
  uint32_t row = map_get(&model->cgroup_by_id, (Key){cgroup.id});
  if (row != NO_ID && model->cgroups.items[row].path != cgroup.path) cgroup.id = cgroup_spare_id(cgroup);
  TRY(map_intern(&model->cgroup_by_id, (Key){cgroup.id}, &model->cgroups, &row, cgroup));
  return map_put(&builder->cgroups, recorded, row);
}

int builder_add_finding(Builder *builder, Finding finding, const char *advice, ...) {
  va_list arguments;
  va_start(arguments, advice);
  int rc = strings_format_list(builder->model->strings, &finding.advice, advice, arguments);
  va_end(arguments);
  return rc ? rc : array_push(&builder->model->findings, finding);
}

void builder_widen(Builder *builder, int64_t ts) {
  Model *model = builder->model;
  if (ts == NO_VALUE) return;
  model->start_ts = builder->has_bounds ? MIN(model->start_ts, ts) : ts;
  model->end_ts = builder->has_bounds ? MAX(model->end_ts, ts) : ts;
  builder->has_bounds = true;
}

void builder_adopt_schedule(Builder *builder, Schedule *schedule) {
  builder->model->schedule = *schedule;
  builder->model->has_schedule = true;
  *schedule = (Schedule){0};
}
