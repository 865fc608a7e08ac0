#include "vtab/import/perf/survey.h"

#include "vtab/import/perf/format/features.h"
#include "vtab/import/perf/mappings.h"
#include "vtab/import/perf/off_cpu.h"

int survey_skip(Survey *survey, ParseResult result, const Record *record, Job *job) {
  if (result == PARSE_UNKNOWN_EVENT)
    return anomalies_count_skipped(survey->anomalies, SKIP_UNKNOWN_EVENT, record->type);
  return record_damaged(survey_file_at_hand(survey)->recording, record, job);
}

int survey_find_sampled(Survey *survey, const Origin *origin, uint32_t *id) {
  const Recording *recording = survey_file_at_hand(survey)->recording;
  const RecordedEvent *event = &recording->events.items[origin->event];
  Sampled sampled = {origin->pid,
                     origin->tid,
                     recording->file,
                     event->attr.sample_type & SAMPLE_TID,
                     origin->time != NO_VALUE,
                     event_has_off_cpu_payload(event)};
  Key task = {(uint64_t)(uint32_t)origin->pid << 32 | (uint32_t)origin->tid,
              sampled.may_be_swapped * 4U + sampled.has_tid * 2U + sampled.has_time};
  return map_intern(&survey->sampled_by_task, task, &survey->sampled, id, sampled);
}

static int note_change(Survey *survey, const Record *record, Bytes *body, const Origin *origin) {
  SurveyedFile *file = survey_file_at_hand(survey);
  OrderedChange ordered = {.recording = file->recording, .samples_before = survey->next_row};
  const TaskChange *change = &ordered.change;
  TRY(task_change_parse(record, body, origin->time, file->recording->strings, &ordered.change));
  ordered.order = survey_order_of(survey, change->time);
  if (body->failed) return SQLITE_OK;
  if (change_maps_kernel(change) && change->start == UINT64_MAX) { /* hiperf did not find the kernel's address */
    ordered.change.start = ordered.change.size = ordered.change.pgoff = 0;
  }
  if (!file->kernel.name && change_maps_kernel(change)) file->kernel = *change;
  file->starts_workload |= change->kind == CHANGE_NAME && change->time <= 0 && !strcmp(change->name, "perf-exec");
  return array_push(&survey->changes, ordered);
}

static int note_user_chain(Survey *survey, Bytes *body, const Origin *origin) {
  UserChain user = {bytes_u64(body), origin->tid};
  user.chain = bytes_take(body, bytes_u64(body), 8);
  user.chain.at = arena_copy(&survey->user_chain_bytes, user.chain.at, user.chain.left);
  return user.chain.at ? array_push(&survey->user_chains, user) : SQLITE_NOMEM;
}

static int note_cgroup(Survey *survey, Bytes *body) {
  Cgroup cgroup = {bytes_u64(body)};
  TRY(strings_intern(survey->sources->strings, (const char *)body->at, body->left, &cgroup.path));
  return array_push(&survey->cgroups, cgroup);
}

static int note_switch(Survey *survey, const Record *record, Bytes *body, const Origin *origin) {
  SwitchRecord entry = {origin->time, origin->tid, .cpu = (uint16_t)MIN(origin->cpu, NO_CPU), .kind = SWITCH_LOST};
  if (record->type != RECORD_LOST) {
    survey->anomalies->has_switches = true;
    entry.kind = !(record->misc & MISC_SWITCH_OUT)      ? SWITCH_IN
                 : record->misc & MISC_SWITCH_PREEMPTED ? SWITCH_PREEMPTED
                                                        : SWITCH_OUT;
  }
  if (record->type == RECORD_SWITCH_CPU_WIDE && entry.kind != SWITCH_IN) {
    bytes_skip(body, 4); /* pid */
    entry.next_tid = (int32_t)bytes_u32(body);
    entry.has_next = true;
  }
  return origin->time == NO_VALUE || body->failed ? SQLITE_OK
                                                  : builder_append_chunked(survey->import->builder, switches, entry);
}

/* A full buffer drops records from its last sample on, and reports the loss only once it has room again. */
static int note_loss(Survey *survey, const Origin *origin) {
  Builder *builder = survey->import->builder;
  const SurveyedFile *file = survey_file_at_hand(survey);
  for (uint32_t row = MAX(survey->rows_seen, survey->files.items[0].start.samples); row < survey->next_row; row++)
    TRY(map_put(&survey->last_row_by_cpu, (Key){sample_cpu(builder->model, row)}, row));
  survey->rows_seen = survey->next_row;
  uint32_t last = map_get(&survey->last_row_by_cpu, (Key){MIN(origin->cpu, NO_CPU)});
  Loss loss = {-1, origin->time == NO_VALUE ? INT64_MAX : origin->time, file->recording->file};
  if (last != NO_ID) loss.since = MIN(sample_ts(builder->model, last), loss.until);
  return builder_append(builder, losses, loss);
}

static int note_throttle(Survey *survey, const Origin *origin) {
  EventAnomalies *noted;
  TRY(anomalies_of_event(survey->anomalies, survey_file_at_hand(survey)->recording->events.items[origin->event].id,
                         &noted));
  noted->throttles++;
  return SQLITE_OK;
}

static int note_body(Survey *survey, const Record *record, Bytes *body, const Origin *origin) {
  switch (record->type) {
    case RECORD_LOST:
      bytes_skip(body, 8); /* id */
      survey->anomalies->lost_records += bytes_u64(body);
      TRY(note_loss(survey, origin));
      return note_switch(survey, record, body, origin);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
      return note_switch(survey, record, body, origin);
    case RECORD_LOST_SAMPLES:
      if (!(record->misc & MISC_LOST_BY_FILTER)) survey->anomalies->lost_samples += bytes_u64(body);
      return SQLITE_OK;
    case RECORD_THROTTLE:
      return note_throttle(survey, origin);
    case RECORD_CGROUP:
      return note_cgroup(survey, body);
    case RECORD_CALLCHAIN_DEFERRED:
      return note_user_chain(survey, body, origin);
    default:
      return record_is_task_change(record->type) ? note_change(survey, record, body, origin) : SQLITE_OK;
  }
}

static int note_kernel_record(Survey *survey, Recording *recording, const Record *record, Job *job) {
  Bytes body;
  Origin origin;
  ParseResult result = trailer_parse(recording, record, &body, &origin);
  if (result != PARSED) return survey_skip(survey, result, record, job);
  TRY(note_body(survey, record, &body, &origin));
  return body.failed ? record_damaged(recording, record, job) : SQLITE_OK;
}

static int note_placements(Survey *survey, Bytes body) {
  for (uint64_t left = bytes_u64(&body); left && body.left >= 32; left--) {
    Key id = {bytes_u64(&body), 0};
    bytes_skip(&body, 8); /* the ring buffer */
    uint32_t cpu = (uint32_t)bytes_u64(&body), index;
    Placement placement = {cpu, (int32_t)bytes_u64(&body)};
    TRY(map_intern(&survey->placement_by_id, id, &survey->placements, &index, placement));
  }
  return SQLITE_OK;
}

int survey_note(Survey *survey, const Record *record, uint32_t next_row, Job *job) {
  Recording *recording = survey_file_at_hand(survey)->recording;
  uint32_t type = record->type;
  survey->next_row = next_row;
  if (type >= RECORD_MMAP && type <= RECORD_LAST_OF_KERNEL) return note_kernel_record(survey, recording, record, job);
  if (type == RECORD_ID_INDEX) return note_placements(survey, record->body);
  if (type == RECORD_SIMPLEPERF_TRACING_DATA || (type == RECORD_TRACING_DATA && !recording->is_pipe)) {
    Bytes body = record->body;
    return feature_parse(recording, FEATURE_TRACING_DATA, bytes_take(&body, bytes_u32(&body), 1), job);
  }
  if (type == RECORD_TIME_CONV) recording->time_conversion = time_conversion_parse(record->body);
  if (type == RECORD_AUXTRACE) return anomalies_count_skipped(survey->anomalies, SKIP_AUX_DATA, type);
  if (recording->is_counting && type >= RECORD_THREAD_MAP && type <= RECORD_EVENT_UPDATE)
    return counts_note(&survey->counts, record, job);
  if (type == RECORD_STAT) return anomalies_count_skipped(survey->anomalies, SKIP_TYPE, type);
  return (type >= RECORD_ATTR && type <= RECORD_LAST_OF_PERF) || type == RECORD_SIMPLEPERF_EVENT_ID
             ? SQLITE_OK
             : anomalies_count_skipped(survey->anomalies, SKIP_TYPE, type);
}

static SurveyMark mark_of(const Survey *survey) {
  return (SurveyMark){survey->import->builder->model->samples.count, survey->sampled.count, survey->changes.count,
                      survey->user_chains.count, survey->cgroups.count};
}

/* Before 6.0, perf seldom wrote where it opened its counters. Then the evidence is the command line, or counters that
 * start at an exec, as those of a program that perf launches do. */
bool survey_follows_tasks(const Survey *survey, const Recording *recording) {
  if (survey->placements.count) return survey->placements.items[0].tid >= 0;
  for (uint32_t i = 0; i < recording->events.count; i++) {
    if (recording->events.items[i].attr.enable_on_exec) return true;
  }
  return recording_described_by(recording)->facts.names_tasks;
}

static bool names_switches(const Recording *recording) {
  for (uint32_t i = 0; i < recording->events.count; i++) {
    const char *name = recording->events.items[i].name;
    if (name && text_starts_with(name, "sched:sched_switch")) return true;
  }
  return false;
}

int survey_begin_file(Survey *survey, Recording *recording) {
  map_free(&survey->sampled_by_task);
  count_reader_free(&survey->counts);
  survey->counts = (CountReader){recording, survey->import->builder, survey->anomalies};
  return array_push(&survey->files, (SurveyedFile){recording, mark_of(survey), .first_ts = INT64_MAX, NO_VALUE});
}

int survey_end_file(Survey *survey) {
  const Recording *recording = survey_file_at_hand(survey)->recording;
  survey_file_at_hand(survey)->end = mark_of(survey);
  survey->anomalies->omits_cpus |= recording->facts.omits_cpus;
  survey->anomalies->has_switches |= names_switches(recording);
  if (recording->is_counting) TRY(counts_report(&survey->counts));
  return off_cpu_mend_ids(survey, survey_file_at_hand(survey));
}

void survey_free(Survey *survey) {
  array_free(&survey->sampled);
  map_free(&survey->sampled_by_task);
  array_free(&survey->changes);
  array_free(&survey->user_chains);
  map_free(&survey->user_chain_by_cookie);
  arena_free(&survey->user_chain_bytes);
  array_free(&survey->files);
  array_free(&survey->cgroups);
  array_free(&survey->placements);
  map_free(&survey->placement_by_id);
  count_reader_free(&survey->counts);
  map_free(&survey->last_row_by_cpu);
}
