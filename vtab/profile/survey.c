#include "vtab/profile/survey.h"

#include "vtab/profile/memory.h"
#include "vtab/reader/features.h"
#include "vtab/symbols/jit_dump.h"
#include "vtab/symbols/kernel_lookahead.h"

/* Reasons to skip a record, beside an unknown type, which stands for itself. */
enum { SKIP_TYPE, SKIP_AUX_DATA, SKIP_UNKNOWN_EVENT };

static int count_skipped(Survey *survey, uint32_t reason, uint32_t type) {
  Profile *profile = survey->profile;
  uint32_t id;
  Key key = {reason == SKIP_TYPE ? type : 0, reason};
  TRY(map_intern(&survey->skipped_by_reason, key, &profile->anomalies.skipped, &id, (Skipped){0}));
  Skipped *skipped = &profile->anomalies.skipped.items[id];
  if (skipped->records++) return SQLITE_OK;
  if (reason == SKIP_TYPE) return strings_format(&profile->strings, &skipped->subject, "record type %u", type);
  return strings_format(&profile->strings, &skipped->subject,
                        reason == SKIP_AUX_DATA ? "aux data" : "unknown event id");
}

static int skip_unparsed(Survey *survey, ParseResult result, const Record *record, Job *job) {
  if (result == PARSE_UNKNOWN_EVENT) return count_skipped(survey, SKIP_UNKNOWN_EVENT, record->type);
  return record_damaged(&survey->profile->recording, record, job);
}

static int64_t order_of(Survey *survey, int64_t time) {
  if (time != NO_VALUE) survey->last_time = time;
  return survey->last_time;
}

static void look_ahead(Survey *survey, Job *job) {
  SymbolSources sources = profile_symbol_sources(survey->profile, job);
  kernel_lookahead_start(survey->profile->kernel_lookahead, &sources, &survey->kernel);
  survey->kernel.path = NULL;
}

static int note_sample(Survey *survey, const Record *record, Job *job) {
  const Recording *recording = &survey->profile->recording;
  Sample sample;
  ParseResult result = sample_parse(recording, record, &sample);
  if (result != PARSED) return skip_unparsed(survey, result, record, job);
  if (survey->order.count == MAX_SAMPLES) {
    return job_fail(
        job, "'%s' has more than %d samples, which is the limit; record with --switch-output to get smaller files",
        recording->input->path, MAX_SAMPLES);
  }
  if (survey->kernel.path && (record->misc & MISC_CPU_MODE) == MODE_KERNEL) look_ahead(survey, job);
  const Origin *origin = &sample.origin;
  Sampled sampled = {origin->pid, origin->tid, recording->events.items[origin->event].attr.sample_type & SAMPLE_TID,
                     origin->time != NO_VALUE};
  Key task = {(uint64_t)(uint32_t)sampled.pid << 32 | (uint32_t)sampled.tid, sampled.has_tid * 2U + sampled.has_time};
  uint32_t id;
  if (survey->order.count && task.wide == survey->last_task.wide && task.narrow == survey->last_task.narrow) {
    id = *array_last(&survey->sampled_ids);
  } else {
    TRY(map_intern(&survey->sampled_by_task, task, &survey->sampled, &id, sampled));
    survey->last_task = task;
  }
  TRY(array_push(&survey->sampled_ids, id));
  return array_push(&survey->order, order_of(survey, origin->time));
}

static int note_change(Survey *survey, const Record *record, Bytes *body, const Origin *origin) {
  OrderedChange ordered = {.samples_before = survey->order.count};
  TRY(task_change_parse(record, body, origin->time, &survey->profile->strings, &ordered.change));
  ordered.order = order_of(survey, ordered.change.time);
  if (body->failed) return SQLITE_OK;
  if (survey->profile->kernel_lookahead && change_maps_kernel(&ordered.change))
    TRY(kernel_describe(survey->profile, &ordered.change, &survey->kernel));
  return array_push(&survey->changes, ordered);
}

static int note_user_chain(Survey *survey, Bytes *body, const Origin *origin) {
  Key key = {bytes_u64(body), (uint32_t)origin->tid};
  Bytes chain = bytes_take(body, bytes_u64(body), 8);
  chain.at = arena_copy(&survey->user_chain_bytes, chain.at, chain.left);
  if (!chain.at) return SQLITE_NOMEM;
  TRY(array_push(&survey->user_chains, chain));
  return map_put(&survey->user_chain_by_cookie, key, survey->user_chains.count - 1);
}

static int note_cgroup(Profile *profile, Bytes *body) {
  Cgroup cgroup = {bytes_u64(body)};
  uint32_t id;
  TRY(strings_intern(&profile->strings, (const char *)body->at, body->left, &cgroup.path));
  return map_intern(&profile->cgroup_by_id, ((Key){cgroup.id, 0}), &profile->cgroups, &id, cgroup);
}

static int note_switch(Profile *profile, const Record *record, Bytes *body, const Origin *origin) {
  SwitchRecord entry = {origin->time, origin->tid, .cpu = (uint16_t)MIN(origin->cpu, NO_CPU), .kind = SWITCH_LOST};
  if (record->type != RECORD_LOST) {
    entry.kind = !(record->misc & MISC_SWITCH_OUT)      ? SWITCH_IN
                 : record->misc & MISC_SWITCH_PREEMPTED ? SWITCH_PREEMPTED
                                                        : SWITCH_OUT;
  }
  if (record->type == RECORD_SWITCH_CPU_WIDE && entry.kind != SWITCH_IN) {
    bytes_skip(body, 4); /* pid */
    entry.next_tid = (int32_t)bytes_u32(body);
    entry.has_next = true;
  }
  return origin->time == NO_VALUE || body->failed ? SQLITE_OK : array_push(&profile->switches, entry);
}

static int note_body(Survey *survey, const Record *record, Bytes *body, const Origin *origin) {
  Profile *profile = survey->profile;
  switch (record->type) {
    case RECORD_LOST:
      bytes_skip(body, 8); /* id */
      profile->anomalies.lost_records += bytes_u64(body);
      return note_switch(profile, record, body, origin);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
      return note_switch(profile, record, body, origin);
    case RECORD_LOST_SAMPLES:
      if (!(record->misc & MISC_LOST_BY_FILTER)) profile->anomalies.lost_samples += bytes_u64(body);
      return SQLITE_OK;
    case RECORD_THROTTLE:
      profile->events.items[origin->event].throttles++;
      return SQLITE_OK;
    case RECORD_CGROUP:
      return note_cgroup(profile, body);
    case RECORD_CALLCHAIN_DEFERRED:
      return note_user_chain(survey, body, origin);
    default:
      return record_is_task_change(record->type) ? note_change(survey, record, body, origin) : SQLITE_OK;
  }
}

static int note_kernel_record(Survey *survey, const Record *record, Job *job) {
  Bytes body = record->body;
  Origin origin;
  ParseResult result = trailer_parse(&survey->profile->recording, &body, &origin);
  if (result != PARSED) return skip_unparsed(survey, result, record, job);
  TRY(note_body(survey, record, &body, &origin));
  return body.failed ? record_damaged(&survey->profile->recording, record, job) : SQLITE_OK;
}

/* simpleperf lists the ids of events that it opens during the recording. */
static int note_event_ids(Recording *recording, Bytes body) {
  for (uint64_t left = bytes_u64(&body); left && body.left >= 16; left--) {
    uint64_t event = bytes_u64(&body);
    Key id = {bytes_u64(&body), 0};
    if (event < recording->events.count) TRY(map_put(&recording->event_by_id, id, (uint32_t)event));
  }
  return SQLITE_OK;
}

static int note_placements(Profile *profile, Bytes body) {
  for (uint64_t left = bytes_u64(&body); left && body.left >= 32; left--) {
    Key id = {bytes_u64(&body), 0};
    bytes_skip(&body, 8); /* the ring buffer */
    uint32_t cpu = (uint32_t)bytes_u64(&body), index;
    Placement placement = {cpu, (int32_t)bytes_u64(&body)};
    TRY(map_intern(&profile->placement_by_id, id, &profile->placements, &index, placement));
  }
  return SQLITE_OK;
}

static int visit(void *context, Recording *recording, const Record *record, Job *job) {
  Survey *survey = context;
  uint32_t type = record->type;
  if (type == RECORD_SAMPLE) return note_sample(survey, record, job);
  if (type >= RECORD_MMAP && type <= RECORD_LAST_OF_KERNEL) return note_kernel_record(survey, record, job);
  if (type == RECORD_ID_INDEX) return note_placements(survey->profile, record->body);
  if (type == RECORD_SIMPLEPERF_TRACING_DATA || (type == RECORD_TRACING_DATA && !recording->is_pipe)) {
    Bytes body = record->body;
    return feature_parse(recording, FEATURE_TRACING_DATA, bytes_take(&body, bytes_u32(&body), 1), job);
  }
  if (type == RECORD_AUXTRACE) return count_skipped(survey, SKIP_AUX_DATA, type);
  if (type == RECORD_SIMPLEPERF_EVENT_ID) return note_event_ids(recording, record->body);
  return type >= RECORD_ATTR && type <= RECORD_LAST_OF_PERF ? SQLITE_OK : count_skipped(survey, SKIP_TYPE, type);
}

typedef struct {
  Survey *survey;
  OrderedChange mapped;
} JitDump;

static int note_jit_code(void *context, const TaskChange *change) {
  const JitDump *dump = context;
  return array_push(&dump->survey->changes,
                    (OrderedChange){*change, MAX(change->time, dump->mapped.order), dump->mapped.samples_before});
}

static int read_jit_dumps(Survey *survey, Job *job) {
  SymbolSources sources = profile_symbol_sources(survey->profile, job);
  Map seen = {0};
  int rc = SQLITE_OK;
  for (uint32_t i = 0, count = survey->changes.count; !rc && i < count; i++) {
    JitDump dump = {survey, survey->changes.items[i]};
    const TaskChange *mapped = &dump.mapped.change;
    Key key = {(uintptr_t)mapped->name, (uint32_t)mapped->pid};
    if (mapped->kind != CHANGE_MAP || !path_is_jit_dump(mapped->name) || map_get(&seen, key) != NO_ID) continue;
    rc = map_put(&seen, key, i);
    if (!rc) rc = jit_dump_visit(&sources, mapped, note_jit_code, &dump);
  }
  map_free(&seen);
  return rc;
}

int survey_run(Survey *survey, Profile *profile, Job *job) {
  survey->profile = profile;
  TRY(stream_visit(&profile->recording, (Visitor){"reading events", visit, .context = survey}, job));
  return read_jit_dumps(survey, job);
}

Bytes survey_user_chain(const Survey *survey, int32_t tid, uint64_t cookie) {
  uint32_t id = map_get(&survey->user_chain_by_cookie, (Key){cookie, (uint32_t)tid});
  return id == NO_ID ? (Bytes){0} : survey->user_chains.items[id];
}

void survey_free(Survey *survey) {
  array_free(&survey->order);
  array_free(&survey->sampled_ids);
  array_free(&survey->sampled);
  map_free(&survey->sampled_by_task);
  array_free(&survey->changes);
  array_free(&survey->user_chains);
  map_free(&survey->user_chain_by_cookie);
  arena_free(&survey->user_chain_bytes);
  map_free(&survey->skipped_by_reason);
}
