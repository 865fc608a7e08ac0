#include "vtab/import/perf/importer.h"

#include "vtab/import/perf/events.h"
#include "vtab/import/perf/format/file_header.h"
#include "vtab/import/perf/load.h"
#include "vtab/import/perf/runs.h"

static bool recognizes(const Input *input) { return magic_is_perf(input->start); }

static const char *clock_name(const Attr *attr) {
  static const char *const names[] = {
      [0] = "realtime", [1] = "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai"};
  if (!attr->use_clockid) return "perf";
  return (uint32_t)attr->clockid < COUNT_OF(names) ? names[attr->clockid] : NULL;
}

static int add_facts(const Recording *recording, const File *file, Builder *builder) {
  const HeaderFacts *header = &recording->facts;
  const char *clock = clock_name(&recording->events.items[0].attr);
  if (clock) TRY(strings_intern(recording->strings, clock, SIZE_MAX, &clock));
  const Fact facts[] = {
      {"path", file->path},
      {"hostname", header->hostname},
      {"system_release", header->release},
      {"arch", header->arch},
      {"cpu_model", header->cpu_model},
      {"cpu_id", header->cpu_id},
      {"cpu_count", .number = header->cpus_online},
      {"memory_kb", .number = (int64_t)header->memory_kb},
      {"perf_version", header->perf_version},
      {"cmdline", header->cmdline},
      {"inlines", .number = file->has_inlines},
      {"clock", clock},
  };
  for (size_t i = 0; i < COUNT_OF(facts); i++) {
    Fact fact = {facts[i].name, facts[i].text, facts[i].text ? NO_VALUE : facts[i].number};
    if (fact.number) TRY(builder_add_fact(builder, fact));
  }
  return SQLITE_OK;
}

static int describe(SourceFile *source, const Import *import) {
  Builder *builder = import->builder;
  Recording *recording = source->state;
  *recording = (Recording){&source->input, builder->model->strings, import->options->salvage};
  TRY(recording_open(recording, import->job));
  const HeaderFacts *header = &recording->facts;
  File file = {NULL, header->hostname, header->wall_clock_ns, header->sample_clock_ns, import->options->inlines};
  file.architecture = header->arch;
  TRY(strings_intern(recording->strings, source->input.path, SIZE_MAX, &file.path));
  if (!recording_lacks_features(recording)) TRY(events_describe(recording, builder));
  TRY(builder_add_file(builder, file, &recording->file));
  return add_facts(recording, &file, builder);
}

static int end_description(SourceFile *const *files, uint32_t count, const Import *import) {
  TRY(siblings_find(files, count));
  for (uint32_t i = 0; i < count; i++) {
    Recording *recording = files[i]->state;
    const IdArray *sockets = &recording_described_by(recording)->sockets;
    TRY(builder_set_sockets(import->builder, recording->file, sockets->items, sockets->count));
    if (!recording_lacks_features(recording)) continue;
    if (recording->sibling) recording_copy_features(recording);
    TRY(events_describe(recording, import->builder));
  }
  return SQLITE_OK;
}

static void clear(void *state) { recording_free(state); }

const Importer perf_importer = {recognizes, sizeof(Recording), describe, recordings_load, clear, end_description};
