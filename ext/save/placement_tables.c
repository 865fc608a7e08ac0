#include "ext/save/placement_tables.h"

#include "vtab/tables/getters.h"

typedef struct {
  uint32_t file, cpu, socket;
} SocketRow;

static int open_sockets(Rows *rows) {
  const Model *model = rows_model(rows);
  ARRAY(SocketRow) sockets = {0};
  TRY(array_reserve(&sockets, model->sockets.count));
  for (uint32_t id = 0; id < model->files.count; id++) {
    const File *file = &model->files.items[id];
    for (uint32_t cpu = 0; cpu < file->cpu_count; cpu++)
      sockets.items[sockets.count++] = (SocketRow){id, cpu, file_socket(model, file, (uint16_t)cpu)};
  }
  return rows_take_array(rows, &sockets);
}

static const Column socket_columns[] = {
    {"file_id", "INTEGER", FIELD(SocketRow, file)},
    {"cpu", "INTEGER", FIELD(SocketRow, cpu)},
    {"socket", "INTEGER", FIELD(SocketRow, socket)},
    {0},
};
const Table socket_table = {"socket", socket_columns, .open = open_sockets};

typedef struct {
  uint32_t sample;
  const char *name;
} NamespaceRow;

static bool has_namespaces(const Model *model) {
  for (uint32_t id = 0; id < model->contexts.count; id++) {
    if (chunked_at(&model->contexts, id)->cgroup_namespace) return true;
  }
  return false;
}

static int open_namespaces(Rows *rows) {
  const Model *model = rows_model(rows);
  if (!has_namespaces(model)) return SQLITE_OK;
  const char **last = items_new_filled(model->threads.count, sizeof *last, 0);
  ARRAY(NamespaceRow) changes = {0};
  int rc = last ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t sample = 0; !rc && sample < model->samples.count; sample++) {
    const Context *context = sample_context(model, sample);
    if (context->utid == NO_ID || last[context->utid] == context->cgroup_namespace) continue;
    last[context->utid] = context->cgroup_namespace;
    rc = array_push(&changes, (NamespaceRow){sample, context->cgroup_namespace});
  }
  sqlite3_free(last);
  (void)rows_take_array(rows, &changes);
  return rc;
}

static const Column namespace_columns[] = {
    {"sample_id", "INTEGER", FIELD(NamespaceRow, sample)},
    {"cgroup_namespace", "TEXT", FIELD(NamespaceRow, name)},
    {0},
};
const Table namespace_table = {"namespace", namespace_columns, .open = open_namespaces};
