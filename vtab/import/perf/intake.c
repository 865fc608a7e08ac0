#include "vtab/import/perf/intake.h"

#include "vtab/import/perf/chains.h"
#include "vtab/import/perf/events.h"
#include "vtab/import/perf/hiperf_chains.h"
#include "vtab/import/perf/off_cpu.h"

/* With more threads than this, the batches would only wait to be appended. */
enum { MOST_READERS = 4 };

/* How many samples ahead to prefetch a stack's entry in the store. */
enum { AHEAD = 16 };

static int plan_events(Intake *intake) {
  const Recording *recording = intake->recording;
  intake->plans.count = 0;
  for (const RecordedEvent *event = recording->events.items; event <= array_last(&recording->events); event++) {
    Sampler sampler = event_sampler(event);
    uint64_t type = event->attr.sample_type;
    RawStack form = {.linkage = sampler.stack_limit ? linkage_of_event(recording, event) : LINKAGE_NONE,
                     sampler.has_ip,
                     sampler.stack_limit};
    bool has_details =
        sampler.fields & ~(1U << FIELD_PERIOD) || event->is_off_cpu || type & (SAMPLE_READ | SAMPLE_BRANCH_STACK);
    bool rewrites_chain = recording->is_hiperf || event_keeps_calls(&event->attr) || type & SAMPLE_STACK_USER;
    TRY(array_push(&intake->plans, (SamplePlan){event, form, sampler.fields, has_details, rewrites_chain}));
    TRY(builder_add_fields(intake->stacks->builder, sampler.fields));
  }
  return SQLITE_OK;
}

static inline void take_stack(const SamplePlan *plan, const Sample *sample, RawStack *stack) {
  *stack = plan->form;
  stack->mode = sample->mode;
  stack->ip = sample->ip;
  stack->chain = sample->chain;
  if (stack->linkage == LINKAGE_ARM) link_register_take(&plan->event->attr, sample, stack);
}

static int read_batch(void *context, const Chore *chore) {
  Intake *intake = context;
  return records_next(intake->reader, &intake->trays[chore->slot].batch, chore->job);
}

static int scan_batch(void *context, const Chore *chore) {
  Intake *intake = context;
  Tray *tray = &intake->trays[chore->slot];
  const Record *records = tray->batch.records.items;
  uint32_t record_count = tray->batch.records.count, count = 0, parsed = 0;
  TRY(array_reserve(&tray->samples, record_count));
  for (const Record *record = records; record < records + record_count; record++) {
    if (record->type != RECORD_SAMPLE) continue;
    ScannedSample *scanned = &tray->samples.items[count++];
    Sample sample;
    scanned->stack = (Key){0};
    if ((scanned->result = sample_parse(intake->recording, record, &sample)) != PARSED) continue;
    const SamplePlan *plan = &intake->plans.items[record->event];
    RawStack stack;
    take_stack(plan, &sample, &stack);
    if (!plan->rewrites_chain) scanned->stack = key_of_raw_stack(&stack, sample.origin.tid);
    if (plan->fields >> FIELD_PERIOD & 1) scanned->period = sample_field_value(&sample, FIELD_PERIOD);
    scanned->raw = sample.raw.at;
    scanned->raw_size = plan->event->attr.type == TYPE_TRACEPOINT ? (uint32_t)sample.raw.left : 0;
    scanned->origin = sample.origin;
    scanned->mode = sample.mode;
    scanned->is_sum = sample.is_sum;
    parsed++;
  }
  tray->samples.count = count;
  tray->parsed = parsed;
  return SQLITE_OK;
}

static int keep_details(Intake *intake, const SamplePlan *plan, const Record *record, uint32_t row) {
  Builder *builder = intake->stacks->builder;
  const Attr *attr = &plan->event->attr;
  Sample sample;
  if (sample_parse(intake->recording, record, &sample) != PARSED) return SQLITE_INTERNAL;
  for (FieldSet fields = plan->fields; fields;) {
    SampleField field = field_set_take(&fields);
    builder_set_field(builder, row, field, sample_field_value(&sample, field));
  }
  if (plan->event->is_off_cpu) intake->survey->anomalies->cut_off_cpu_stacks += off_cpu_stack_is_cut(&sample);
  if (sample.readings.left) TRY(counters_read(intake->counters, intake->recording, &sample, row));
  return attr->sample_type & SAMPLE_BRANCH_STACK ? branches_read(&intake->branches, builder, row, sample.branches)
                                                 : SQLITE_OK;
}

static int keep_stack(Intake *intake, const SamplePlan *plan, const Record *record, uint32_t row, Key key,
                      uint32_t *number) {
  const Recording *recording = intake->recording;
  Sample sample;
  if (sample_parse(recording, record, &sample) != PARSED) return SQLITE_INTERNAL;
  if (recording->is_hiperf)
    TRY(hiperf_restore_chain(recording, &sample, &intake->hiperf_chain, intake->survey->anomalies));
  UserFrames frames = user_frames_of(&plan->event->attr, &sample);
  if (frames == USER_FRAMES_IN_COPY) {
    survey_file_at_hand(intake->survey)->needs_unwinding = true;
    return SQLITE_OK;
  }
  if (frames == USER_FRAMES_IN_BRANCHES) {
    StackFlaws flaws = 0;
    TRY(chain_add_open_calls(recording, &sample, &intake->open_calls, &flaws));
    TRY(builder_add_stack_flaws(intake->stacks->builder, row, flaws));
  }
  RawStack stack;
  take_stack(plan, &sample, &stack);
  if (plan->rewrites_chain) key = key_of_raw_stack(&stack, sample.origin.tid);
  return stack_store_add(intake->stacks, &stack, sample.origin.tid, key, number);
}

typedef struct {
  const Origin *origin; /* or NULL */
  uint32_t sampled;
} RecentTask;

enum { RECENT_TASKS = 64 };

/* The appending of one batch. */
typedef struct {
  Intake *intake;
  Builder *builder;
  SurveyedFile *file;
  uint32_t row;
  RecentTask recent[RECENT_TASKS];
} Keeper;

static inline bool is_same_task(const Origin *a, const Origin *b) {
  return a->tid == b->tid && a->pid == b->pid && a->event == b->event && (a->time == NO_VALUE) == (b->time == NO_VALUE);
}

static inline int keep_sample(Keeper *keeper, const ScannedSample *scanned, const Record *record) {
  Intake *intake = keeper->intake;
  Builder *builder = keeper->builder;
  SurveyedFile *file = keeper->file;
  const Origin *origin = &scanned->origin;
  const SamplePlan *plan = &intake->plans.items[origin->event];
  uint32_t row = keeper->row++;
  RecentTask *recent = &keeper->recent[((uint32_t)origin->tid + 17 * origin->event) % RECENT_TASKS];
  if (!recent->origin || !is_same_task(recent->origin, origin)) {
    TRY(survey_find_sampled(intake->survey, origin, &recent->sampled));
    recent->origin = origin;
  }
  if (origin->time != NO_VALUE) file->first_ts = MIN(file->first_ts, origin->time);
  file->last_ts = MAX(file->last_ts, origin->time);
  file->has_kernel_samples |= scanned->mode == MODE_KERNEL;
  /* A sum of off-CPU time is ordered after every change, so that it gets the final names and mappings. */
  builder_set_moment(builder, row, scanned->is_sum ? INT64_MAX : survey_order_of(intake->survey, origin->time),
                     recent->sampled);
  builder_set_source(builder, row, (uint16_t)origin->event, origin->cpu, scanned->mode);
  if (plan->fields >> FIELD_PERIOD & 1) builder_set_field(builder, row, FIELD_PERIOD, scanned->period);
  if (scanned->raw_size) TRY(builder_set_payload(builder, row, scanned->raw, scanned->raw_size));
  if (plan->has_details) TRY(keep_details(intake, plan, record, row));
  uint32_t number = plan->rewrites_chain ? NO_ID : stack_store_find(intake->stacks, scanned->stack);
  if (number == NO_ID) TRY(keep_stack(intake, plan, record, row, scanned->stack, &number));
  builder_set_callsite(builder, row, number);
  return SQLITE_OK;
}

static int keep_batch(void *context, const Chore *chore) {
  Intake *intake = context;
  const Tray *tray = &intake->trays[chore->slot];
  Keeper keeper = {intake, intake->stacks->builder, survey_file_at_hand(intake->survey)};
  TRY(builder_add_samples(keeper.builder, tray->parsed, intake->recording->input->path, &keeper.row));
  const ScannedSample *scanned = tray->samples.items, *end = scanned + tray->samples.count;
  for (const Record *record = tray->batch.records.items; record <= array_last(&tray->batch.records); record++) {
    if (record->type != RECORD_SAMPLE) {
      TRY(survey_note(intake->survey, record, keeper.row, chore->job));
      continue;
    }
    if (end - scanned > AHEAD) map_prefetch(&intake->stacks->by_key, scanned[AHEAD].stack);
    TRY(scanned->result == PARSED ? keep_sample(&keeper, scanned, record)
                                  : survey_skip(intake->survey, scanned->result, record, chore->job));
    scanned++;
  }
  return SQLITE_OK;
}

/* Until now each sample's `sampler` has held its event's index in the file. This puts the real sampler there, and drops
 * the payloads of tracepoints whose format the file lacks. */
static int give_samplers(const Recording *recording, Builder *builder, uint32_t first_row) {
  const Samples *samples = &builder->model->samples;
  bool is_needed = false;
  for (uint32_t i = 0; i < recording->events.count; i++) {
    const RecordedEvent *event = &recording->events.items[i];
    is_needed |= event->sampler != i || (event->attr.type == TYPE_TRACEPOINT && !event->has_format);
  }
  for (uint32_t row = first_row; is_needed && row < samples->count; row++) {
    const RecordedEvent *event = &recording->events.items[*chunked_at(&samples->sampler, row)];
    builder_set_sampler(builder, row, event->sampler);
    if (!event->has_format) TRY(builder_set_payload(builder, row, NULL, 0));
  }
  return SQLITE_OK;
}

int intake_file(Intake *intake, Recording *recording) {
  Builder *builder = intake->stacks->builder;
  uint32_t first_row = builder->model->samples.count, threads = records_most_threads(recording);
  intake->recording = recording;
  TRY(plan_events(intake));
  TRY(survey_begin_file(intake->survey, recording));
  records_enter(intake->reader, recording);
  TRY(pool_run((Chores){intake, NO_ID, read_batch, scan_batch, keep_batch, MIN(threads, MOST_READERS)}, builder->job));
  TRY(survey_end_file(intake->survey));
  TRY(events_find_samplers(recording, builder));
  return give_samplers(recording, builder, first_row);
}

void intake_trim(Intake *intake) {
  for (Tray *tray = intake->trays; tray < intake->trays + MAX_SLOTS; tray++) {
    record_batch_free(&tray->batch);
    array_free(&tray->samples);
  }
}

void intake_free(Intake *intake) {
  intake_trim(intake);
  branch_reader_free(&intake->branches);
  array_free(&intake->hiperf_chain);
  array_free(&intake->open_calls);
  array_free(&intake->plans);
}
