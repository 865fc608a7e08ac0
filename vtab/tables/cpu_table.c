/* perf_cpu: the CPUs that a file's topology lists as online, and any others on which something was recorded. */
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

typedef struct {
  uint32_t number, socket;
} Cpu;

typedef ARRAY(Cpu) Cpus;

/* Sets the socket of each CPU that is found, or 0 if that is not known. `sockets` has an entry for every CPU number and
 * for NO_CPU, and starts as NO_ID. */
static int find_cpus(const Model *model, uint32_t *sockets, Job *job) {
  for (uint32_t i = 0; i < model->samples.count; i++) {
    TRY(job_poll_at(job, i));
    sockets[sample_cpu(model, i)] = 0;
  }
  for (uint32_t i = 0; i < model->switches.count; i++) {
    TRY(job_poll_at(job, i));
    sockets[chunked_at(&model->switches, i)->cpu] = 0;
  }
  for (uint32_t i = 0; i < model->schedule.stays.count; i++) {
    TRY(job_poll_at(job, i));
    sockets[chunked_at(&model->schedule.stays, i)->cpu] = 0;
  }
  for (const File *file = model->files.items; file < model->files.items + model->files.count; file++) {
    for (uint16_t cpu = 0; cpu < file->cpu_count; cpu++) {
      if (file_socket(model, file, cpu) != NO_ID) sockets[cpu] = file_socket(model, file, cpu);
    }
  }
  return SQLITE_OK;
}

static int open_cpus(Rows *rows) {
  Cpus *cpus = rows->state;
  uint32_t *sockets = items_new_filled(NO_CPU + 1, sizeof *sockets, FILL_NO_ID);
  int rc = sockets ? find_cpus(rows_model(rows), sockets, rows->job) : SQLITE_NOMEM;
  for (uint32_t cpu = 0; !rc && cpu < NO_CPU; cpu++) {
    if (sockets[cpu] != NO_ID) rc = array_push(cpus, ((Cpu){cpu, sockets[cpu]}));
  }
  sqlite3_free(sockets);
  return rc ? rc : rows_use_array(rows, cpus);
}

static void clear_cpus(void *state) { array_free((Cpus *)state); }

static Cell get_processor(const At *at) {
  const Model *model = model_at(at);
  for (uint32_t i = 0; i < model->facts.count; i++) {
    if (!strcmp(model->facts.items[i].name, "cpu_model")) return cell_text(model->facts.items[i].text);
  }
  return cell_null();
}

static const Column cpu_columns[] = {
    {"id", "INTEGER", FIELD(Cpu, number), SORTED, .rows_per_key = 1},
    {"ucpu", "INTEGER", FIELD(Cpu, number), SORTED, .rows_per_key = 1},
    {"cpu", "INTEGER", FIELD(Cpu, number), SORTED, .rows_per_key = 1},
    {"cluster_id", "INTEGER", FIELD(Cpu, socket), COMMON},
    {"processor", "TEXT", get_processor, .flags = COMMON},
    {"machine_id", "INTEGER", get_null, .flags = COMMON},
    {"capacity", "INTEGER", get_null, .flags = COMMON},
    {"arg_set_id", "INTEGER", get_null, .flags = COMMON},
    {0},
};
const Table cpu_table = {"perf_cpu", cpu_columns, STAGE_SAMPLES, 16, open_cpus, sizeof(Cpus), clear_cpus};
