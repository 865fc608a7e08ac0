#include "ext/export/firefox/timeline.h"

#include "vtab/analysis/sample_walk.h"

/* A profile without times shows its samples this far apart. */
enum { UNTIMED_STEP = 1000 * 1000 };

/* Unrelated runs have unrelated clocks, so each starts at 0. */
static int find_origins(Timeline *timeline) {
  const Model *model = &timeline->profile->model;
  if (model->runs.count <= 1) return array_push(&timeline->origins, timeline->profile->scheduling.start);
  for (uint32_t run = 0; run < model->runs.count; run++) TRY(array_push(&timeline->origins, NO_VALUE));
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(timeline->budget.job, sample));
    int64_t *origin = &timeline->origins.items[sample_file(model, sample)->run];
    if (*origin == NO_VALUE) *origin = sample_ts(model, sample);
  }
  return SQLITE_OK;
}

int64_t timeline_sample_time(const Timeline *timeline, uint32_t sample) {
  const Model *model = &timeline->profile->model;
  int64_t ts = sample_ts(model, sample);
  return ts == NO_VALUE ? 0 : time_since(timeline->origins.items[sample_file(model, sample)->run], ts);
}

/* Chooses the event that draws the graphs of CPU use. There can be only one, since the viewer adds up the CPU use of a
 * process's tracks. */
static uint32_t choose_cpu_event(const Timeline *timeline) {
  const Events *events = &timeline->profile->model.events;
  for (uint32_t id = 0; id < events->count && !timeline_is_weighed(timeline); id++) {
    const Event *event = &events->items[id];
    if (event->is_tracepoint || !timeline->profile->shown.totals[id].samples) continue;
    if (strstr(event->name, event->counts_time ? "-clock" : "cycles") && !strstr(event->name, "stall")) return id;
  }
  return NO_ID;
}

static int find_track(Timeline *timeline, uint32_t utid, uint32_t event, ThreadTrack **track) {
  uint32_t id;
  TRY(map_intern(&timeline->track_by_event, ((Key){utid, event}), &timeline->tracks, &id, (ThreadTrack){utid, event}));
  *track = &timeline->tracks.items[id];
  return SQLITE_OK;
}

/* A thread's main track is that of its first event, preferring one that is not a tracepoint. */
static int choose_main_tracks(Timeline *timeline) {
  const Event *events = timeline->profile->model.events.items;
  for (uint32_t id = 0; id < timeline->tracks.count; id++) {
    const ThreadTrack *track = &timeline->tracks.items[id];
    uint32_t chosen = map_get(&timeline->main_track, (Key){track->utid});
    if (chosen != NO_ID) {
      uint32_t rival = timeline->tracks.items[chosen].event;
      int order = COMPARE(events[track->event].is_tracepoint, events[rival].is_tracepoint);
      if (order ? order > 0 : track->event > rival) continue;
    }
    TRY(map_put(&timeline->main_track, (Key){track->utid}, id));
  }
  return SQLITE_OK;
}

int timeline_main_track(Timeline *timeline, uint32_t utid, ThreadTrack **track) {
  uint32_t id;
  TRY(map_intern(&timeline->main_track, (Key){utid}, &timeline->tracks, &id, (ThreadTrack){utid, NO_ID}));
  *track = &timeline->tracks.items[id];
  return SQLITE_OK;
}

static JsonValue json_weight(Weight weight, bool is_time) {
  if (weight > -0x1p63L && weight < 0x1p63L && (int64_t)weight == weight)
    return json_decimal((int64_t)weight, is_time ? MILLISECONDS : 0);
  return (JsonValue){JSON_REAL, .real = (double)(is_time ? weight / 1e6L : weight)};
}

static int add_sample(Timeline *timeline, const SampleWalk *walk) {
  const Model *model = walk->model;
  ThreadTrack *track;
  uint32_t stack;
  TRY(find_track(timeline, sample_context(model, walk->sample)->utid, walk->event, &track));
  TRY(code_stack(&timeline->code, sample_callsite(model, walk->sample), &stack));
  timeline->last_ts = sample_ts(model, walk->sample);
  if (timeline->first_ts == NO_VALUE) timeline->first_ts = timeline->last_ts;
  /* Samples without a time sort first, so the last sample has a time if any does. */
  bool has_times = sample_ts(model, model->samples.count - 1) != NO_VALUE;
  int64_t time =
      has_times ? timeline_sample_time(timeline, walk->sample) : (int64_t)track->samples.length * UNTIMED_STEP;
  JsonValue row[] = {json_id(stack), json_decimal(time, MILLISECONDS),
                     json_weight(walk->period, track_counts_time(timeline, track)), json_weight(walk->period, false)};
  return columns_add_row(&track->samples, row, COUNT_OF(row) - !track_shows_cpu_use(timeline, track),
                         &timeline->budget);
}

int timeline_add_samples(Timeline *timeline) {
  const Model *model = &timeline->profile->model;
  timeline->code = (Code){timeline->profile, &timeline->budget};
  timeline->first_ts = timeline->last_ts = NO_VALUE;
  timeline->cpu_event = model->samples.count && sample_ts(model, 0) != NO_VALUE ? choose_cpu_event(timeline) : NO_ID;
  TRY(find_origins(timeline));
  for (SampleWalk walk = sample_walk(&timeline->profile->shown, timeline->selection, BY_EVENT);
       sample_walk_next(&walk);)
    TRY(add_sample(timeline, &walk));
  return choose_main_tracks(timeline);
}

void timeline_free(Timeline *timeline) {
  for (uint32_t id = 0; id < timeline->tracks.count; id++) {
    columns_free(&timeline->tracks.items[id].samples);
    columns_free(&timeline->tracks.items[id].markers);
  }
  code_free(&timeline->code);
  array_free(&timeline->tracks);
  map_free(&timeline->track_by_event);
  map_free(&timeline->main_track);
  array_free(&timeline->origins);
  array_free(&timeline->data);
  array_free(&timeline->scratch);
}
