/* Writes a profile in pprof's format, for perf_export. Each frame becomes a location with the functions that reports
 * show there, so pprof's figures agree with the reports. */
#include "ext/export/export.h"
#include "ext/export/pprof/writer.h"
#include "vtab/analysis/tally.h"
#include "vtab/base/file.h"

/* Samples without a stack use the location and the mapping NOWHERE. The real ones are numbered from FIRST_ID. */
enum { NOWHERE = 1, FIRST_ID };

/* Samples are grouped by the labels that they get. KEY_SYMBOL is there because a key of frames makes the tallies tell
 * stacks apart. */
enum { KEYS = 1 << KEY_PID | 1 << KEY_TID | 1 << KEY_PROCESS | 1 << KEY_COMM | 1 << KEY_SYMBOL };

typedef struct {
  const Model *model;
  const Stacks *stacks;
  const Selection *selection;
  Job *job;
  PprofWriter writer;
  SampleGroups groups;
  StackTallies tallies;
  Weight *totals;           /* of each event, so far */
  uint32_t *location_of;    /* each frame; 0 until it is written */
  uint32_t *mapping_frames; /* how many of each mapping's frames are written */
  uint32_t last_location;
  uint64_t steps;
  IdArray locations;      /* of the stack at hand */
  ARRAY(PprofLine) lines; /* of the frame at hand */
} Exporter;

static int add_sample_types(Exporter *exporter) {
  const Events *events = &exporter->model->events;
  bool has_weights = exporter->selection && exporter->selection->weights;
  const char *first_sampled = NULL;
  for (uint32_t id = 0; id < events->count; id++) {
    const Event *event = &events->items[id];
    TRY(pprof_add_sample_type(&exporter->writer, event->label, has_weights ? "count" : event_unit(event)));
    if (!first_sampled && exporter->tallies.events[id].samples) first_sampled = event->label;
  }
  return pprof_set_default_type(&exporter->writer, first_sampled);
}

static int add_location(Exporter *exporter, uint32_t frame) {
  exporter->lines.count = 0;
  StackWalk step = stack_walk_at(exporter->stacks, frame);
  bool is_unresolved = !stack_walk_function(&step)->name && !stack_walk_is_inlined(&step);
  for (bool has_step = !is_unresolved; has_step; has_step = stack_walk_next(&step)) {
    const Function *function = stack_walk_function(&step);
    const SourceLine *source = export_source_line(&step);
    TRY(array_push(&exporter->lines,
                   (PprofLine){function_name(function), function->symbol, source ? source->file : NULL,
                               source && source->line != NO_ID ? source->line : 0}));
  }
  uint32_t mapping = exporter->model->frames.items[frame].mapping;
  exporter->mapping_frames[mapping]++;
  exporter->location_of[frame] = ++exporter->last_location;
  return pprof_add_location(&exporter->writer, exporter->last_location, FIRST_ID + mapping,
                            frame_address(exporter->model, frame), exporter->lines.items, exporter->lines.count);
}

static int find_locations(Exporter *exporter, uint32_t callsite) {
  const Callsite *callsites = exporter->model->callsites.items;
  exporter->locations.count = 0;
  if (callsite == NO_ID) return array_push(&exporter->locations, NOWHERE);
  for (; callsite != NO_ID; callsite = callsites[callsite].parent) {
    TRY(job_poll_at(exporter->job, exporter->steps++));
    uint32_t frame = callsites[callsite].frame;
    if (!exporter->location_of[frame]) TRY(add_location(exporter, frame));
    TRY(array_push(&exporter->locations, exporter->location_of[frame]));
  }
  return SQLITE_OK;
}

static int add_sample(Exporter *exporter, const StackTally *stack) {
  const SampleGroup *group = &exporter->groups.list.items[stack->event];
  PprofLabel labels[4];
  PprofSample sample = {&exporter->locations, group->event, exporter->model->events.count, .labels = labels};
  TRY(pprof_round(&exporter->totals[group->event], stack->tally.period, &sample.value, exporter->job));
  if (!sample.value) return SQLITE_OK;
  if (group->comm) labels[sample.label_count++] = (PprofLabel){"comm", group->comm};
  if (group->process) labels[sample.label_count++] = (PprofLabel){"process", group->process};
  if (group->pid != NO_VALUE) labels[sample.label_count++] = (PprofLabel){"pid", .number = group->pid};
  if (group->tid != NO_VALUE) labels[sample.label_count++] = (PprofLabel){"tid", .number = group->tid};
  TRY(find_locations(exporter, stack->callsite));
  TRY(pprof_add_sample(&exporter->writer, &sample));
  return export_check_size(exporter->writer.profile.count, exporter->job);
}

/* Gives a mapping's file name. Readers take its last part for the module, so if the path does not end in the module's
 * name, that name is used alone. */
static const char *file_of(const Binary *binary) {
  if (!strcmp(binary->module, UNKNOWN_NAME)) return NULL;
  const char *path = binary->printable_path;
  return path && !strcmp(path_base_name(path), binary->module) ? path : binary->module;
}

static int add_mapping(Exporter *exporter, uint32_t id) {
  const Mapping *mapping = &exporter->model->mappings.items[id];
  const Binary *binary = &exporter->model->binaries.items[mapping->binary];
  return pprof_add_mapping(&exporter->writer, FIRST_ID + id,
                           &(PprofMapping){mapping->start, mapping->end, mapping->offset, file_of(binary),
                                           binary->build_id, true, exporter->model->has_inlines});
}

/* Guesses the program's mapping: the one with the most frames that is neither the kernel's nor a library's. Gives NO_ID
 * if there is none. */
static uint32_t find_program(const Exporter *exporter) {
  uint32_t program = NO_ID, most_frames = 0;
  for (uint32_t id = 0; id < exporter->model->mappings.count; id++) {
    const Binary *binary = &exporter->model->binaries.items[exporter->model->mappings.items[id].binary];
    if (exporter->mapping_frames[id] <= most_frames || binary->kind != BINARY_FILE || binary->is_kernel ||
        strstr(binary->module, ".so"))
      continue;
    program = id;
    most_frames = exporter->mapping_frames[id];
  }
  return program;
}

static int add_mappings(Exporter *exporter) {
  uint32_t program = find_program(exporter);
  if (program != NO_ID) TRY(add_mapping(exporter, program));
  for (uint32_t id = 0; id < exporter->model->mappings.count; id++) {
    TRY(job_poll_at(exporter->job, id));
    if (exporter->mapping_frames[id] && id != program) TRY(add_mapping(exporter, id));
  }
  TRY(pprof_add_mapping(&exporter->writer, NOWHERE, &(PprofMapping){0}));
  return pprof_add_location(&exporter->writer, NOWHERE, NOWHERE, 0, NULL, 0);
}

static int write_file(Exporter *exporter, const Shown *shown, Buffer *out) {
  const Model *model = exporter->model;
  exporter->totals = items_new_filled(model->events.count, sizeof(Weight), 0);
  exporter->location_of = items_new_filled(model->frames.count, sizeof(uint32_t), 0);
  exporter->mapping_frames = items_new_filled(model->mappings.count, sizeof(uint32_t), 0);
  if (!exporter->totals || !exporter->location_of || !exporter->mapping_frames) return SQLITE_NOMEM;
  sample_groups_start(&exporter->groups, model, (ReportKeys){KEYS});
  TRY(stacks_tally_groups(shown, exporter->selection, &exporter->groups, &exporter->tallies, exporter->job));
  TRY(add_sample_types(exporter));
  if (!exporter->selection && model->runs.count == 1)
    TRY(pprof_set_duration(&exporter->writer, (uint64_t)model->end_ts - (uint64_t)model->start_ts));
  for (uint32_t i = 0; i < exporter->tallies.stacks.count; i++) {
    TRY(job_poll_at(exporter->job, exporter->steps++));
    TRY(add_sample(exporter, &exporter->tallies.stacks.items[i]));
  }
  TRY(add_mappings(exporter));
  return pprof_finish(&exporter->writer, out, exporter->job);
}

int pprof_write(Profile *profile, const Selection *selection, Buffer *out, Job *job) {
  TRY(profile_need(profile, STAGE_LINES, job));
  Exporter exporter = {&profile->model, &profile->stacks, selection, job, .last_location = NOWHERE};
  int rc = write_file(&exporter, &profile->shown, out);
  pprof_writer_free(&exporter.writer);
  sample_groups_free(&exporter.groups);
  stack_tallies_free(&exporter.tallies);
  sqlite3_free(exporter.totals);
  sqlite3_free(exporter.location_of);
  sqlite3_free(exporter.mapping_frames);
  array_free(&exporter.locations);
  array_free(&exporter.lines);
  return rc;
}
