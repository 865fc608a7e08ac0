/* The Firefox Profiler's processed format. The viewer upgrades older versions of it as it opens them. */
#include "ext/export/export.h"
#include "ext/export/firefox/timeline.h"
#include "vtab/base/file.h"

/* This is the first processed version in which threads share their stacks. */
enum { PROCESSED_VERSION = 60, GECKO_VERSION = 32 };

typedef struct {
  Timeline timeline;
  Map tid_uses, pid_uses; /* how many tracks and how many processes have had each number so far */
  Map pid_repeats;        /* by upid, how many processes had its pid before it */
  bool names_events;
} Writer;

static int put_categories(Buffer *out) {
  static const struct {
    const char *name, *color;
  } categories[CATEGORY_COUNT] = {
      [CATEGORY_OTHER] = {"Other", "grey"},
      [CATEGORY_USER] = {"User", "yellow"},
      [CATEGORY_KERNEL] = {"Kernel", "orange"},
      [CATEGORY_JIT] = {"JIT", "green"},
      [CATEGORY_STATE] = {"Thread state", "blue"},
      [CATEGORY_SYSCALL] = {"System call", "red"},
      [CATEGORY_TRACEPOINT] = {"Tracepoint", "purple"},
  };
  for (Category id = 0; id < CATEGORY_COUNT; id++) {
    TRY(json_put(out, id ? "," : "["));
    TRY(json_put_object(
        out, JSON_MEMBERS({"name", json_text(categories[id].name)}, {"color", json_text(categories[id].color)},
                          {"subcategories", json_literal("[\"Other\"]")})));
  }
  return json_put(out, "]");
}

/* Gives the time between samples, which the viewer draws as a sample's width. */
static int64_t sampling_interval(const Timeline *timeline) {
  enum { DEFAULT_INTERVAL = 1000 * 1000, SECOND = 1000 * 1000 * 1000 };
  if (timeline->cpu_event == NO_ID) return DEFAULT_INTERVAL;
  const Event *event = &timeline->profile->model.events.items[timeline->cpu_event];
  if (!event->rate || event->rate > SECOND) return DEFAULT_INTERVAL;
  return event->is_frequency  ? SECOND / (int64_t)event->rate
         : event->counts_time ? (int64_t)event->rate
                              : DEFAULT_INTERVAL;
}

/* Gives the profile's start in nanoseconds since 1970, or 0 if that was not recorded. */
static int64_t start_time(const Profile *profile) {
  const File *file = profile->model.files.items;
  if (profile->model.runs.count != 1 || !file->wall_clock_ns) return 0;
  return MAX((int64_t)(file->wall_clock_ns - file->sample_clock_ns + (uint64_t)profile->scheduling.start), 0);
}

static bool is_main(const Timeline *timeline, uint32_t track) {
  return map_get(&timeline->main_track, (Key){timeline->tracks.items[track].utid}) == track;
}

/* Gives the position, among the main tracks, of the track with the most samples. The file selects it, since the viewer
 * would often open on the idle task. */
static uint32_t busiest_track(const Timeline *timeline) {
  uint32_t busiest = 0, most = 0, place = 0;
  for (uint32_t id = 0; id < timeline->tracks.count; id++) {
    const ThreadTrack *track = &timeline->tracks.items[id];
    if (!is_main(timeline, id)) continue;
    if (track->samples.length > most && !track_is_idle(timeline, track)) {
      busiest = place;
      most = track->samples.length;
    }
    place++;
  }
  return busiest;
}

static int put_meta(Timeline *timeline, Buffer *out) {
  const Model *model = &timeline->profile->model;
  bool counts_cycles = timeline->cpu_event != NO_ID && !model->events.items[timeline->cpu_event].counts_time;
  char selected[16];
  sqlite3_snprintf(sizeof selected, selected, "[%u]", busiest_track(timeline));
  JsonValue yes = json_literal("true");
  timeline->data.count = timeline->scratch.count = 0;
  TRY(put_categories(&timeline->data));
  TRY(json_put_object(&timeline->scratch,
                      JSON_MEMBERS({"time", json_text("ms")}, {"eventDelay", json_text("ms")},
                                   {"threadCPUDelta", json_text(counts_cycles ? "variable CPU cycles" : "ns")})));
  return json_put_object(
      out,
      JSON_MEMBERS(
          {"version", json_integer(GECKO_VERSION)}, {"preprocessedProfileVersion", json_integer(PROCESSED_VERSION)},
          {"product", json_text(model->files.count == 1 ? path_base_name(model->files.items->path) : "perfsql")},
          {"importedFrom", json_text("perfsql")},
          {"startTime", json_decimal(start_time(timeline->profile), MILLISECONDS)},
          {"interval", json_decimal(sampling_interval(timeline), MILLISECONDS)}, {"processType", json_integer(0)},
          {"stackwalk", json_integer(1)}, {"initialSelectedThreads", json_literal(selected)}, {"symbolicated", yes},
          {"symbolicationNotSupported", yes}, {"usesOnlyOneStackType", yes}, {"sourceCodeIsNotOnSearchfox", yes},
          {"sampleUnits", json_written(&timeline->scratch)}, {"categories", json_written(&timeline->data)},
          {"markerSchema", json_literal(marker_schemas)}));
}

static int count_use(Map *uses, int32_t number, uint32_t *earlier) {
  *earlier = map_get(uses, (Key){(uint32_t)number});
  if (*earlier == NO_ID) *earlier = 0;
  return map_put(uses, (Key){(uint32_t)number}, *earlier + 1);
}

enum { ID_TEXT_SIZE = 24 };

/* The viewer tells tracks apart by their tids and processes by their pids, so one that repeats gets a suffix. */
static JsonValue json_unique_id(char text[ID_TEXT_SIZE], int32_t number, uint32_t earlier) {
  return json_text(sqlite3_snprintf(ID_TEXT_SIZE, text, earlier ? "%d.%u" : "%d", number, earlier));
}

static int put_identity(Writer *writer, const ThreadTrack *track, bool is_main_track, Buffer *out) {
  const Profile *profile = writer->timeline.profile;
  const Thread *thread = track->utid == NO_ID ? &(Thread){.upid = NO_ID, .name = "all"}
                                              : &profile->scheduling.threads.list.items[track->utid];
  const Process *process = thread->upid == NO_ID ? &(Process){thread->tid, .name = thread->name}
                                                 : &profile->model.processes.items[thread->upid];
  /* A thread whose process is not known stands as a process of its own. */
  Key process_key = {thread->upid, thread->upid == NO_ID ? track->utid : 0};
  uint32_t earlier_tids, earlier_pids = map_get(&writer->pid_repeats, process_key);
  TRY(count_use(&writer->tid_uses, thread->tid, &earlier_tids));
  if (earlier_pids == NO_ID) {
    TRY(count_use(&writer->pid_uses, process->pid, &earlier_pids));
    TRY(map_put(&writer->pid_repeats, process_key, earlier_pids));
  }
  Buffer *name = &writer->timeline.scratch;
  name->count = 0;
  TRY(buffer_format(name, "%s", thread->name && *thread->name ? thread->name : UNKNOWN_NAME));
  if (writer->names_events && track->event != NO_ID)
    TRY(buffer_format(name, " (%s)", profile->model.events.items[track->event].label));
  char tid[ID_TEXT_SIZE], pid[ID_TEXT_SIZE];
  return json_put_members(
      out,
      JSON_MEMBERS({"name", json_sized_text(name->items, name->count)}, {"processName", json_text(process->name)},
                   {"tid", json_unique_id(tid, thread->tid, earlier_tids)},
                   {"pid", json_unique_id(pid, process->pid, earlier_pids)},
                   {"isMainThread", json_literal(is_main_track && thread->tid == process->pid ? "true" : "false")}));
}

static const char *weight_type(const Timeline *timeline, const ThreadTrack *track) {
  if (track_counts_time(timeline, track)) return "tracing-ms";
  bool counts_bytes = track->event != NO_ID && !timeline_is_weighed(timeline) &&
                      !sqlite3_stricmp(event_unit(&timeline->profile->model.events.items[track->event]), "bytes");
  return counts_bytes ? "bytes" : "samples";
}

static int put_track(Writer *writer, const ThreadTrack *track, bool is_main_track, Buffer *out) {
  const Timeline *timeline = &writer->timeline;
  Job *job = timeline->budget.job;
  TRY(json_put(out, "{"));
  TRY(put_identity(writer, track, is_main_track, out));
  TRY(buffer_format(out,
                    ",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
                    "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\"showMarkersInTimeline\":true,"
                    "\"samples\":{\"weightType\":\"%s\",",
                    weight_type(timeline, track)));
  TRY(columns_put(
      &track->samples,
      JSON_MEMBERS({"stack"}, {"time"}, {"weight"}, {track_shows_cpu_use(timeline, track) ? "threadCPUDelta" : NULL}),
      out, job));
  TRY(json_put(out, "},\"markers\":{"));
  TRY(columns_put(&track->markers,
                  JSON_MEMBERS({"name"}, {"startTime"}, {"endTime"}, {"phase"}, {"category"}, {"data"}), out, job));
  return json_put(out, "}}");
}

/* Main tracks come first, so that they get the plain tids. Each track is freed once it is written. */
static int put_tracks(Writer *writer, Buffer *out) {
  Timeline *timeline = &writer->timeline;
  const char *separator = "\n";
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t id = 0; id < timeline->tracks.count; id++) {
      ThreadTrack *track = &timeline->tracks.items[id];
      bool is_main_track = is_main(timeline, id);
      if (is_main_track != (pass == 0)) continue;
      TRY(job_poll_at(timeline->budget.job, id));
      TRY(json_put(out, separator));
      TRY(put_track(writer, track, is_main_track, out));
      columns_free(&track->samples);
      columns_free(&track->markers);
      separator = ",\n";
    }
  }
  return SQLITE_OK;
}

static int put_profile(Writer *writer, Buffer *out) {
  Timeline *timeline = &writer->timeline;
  TRY(timeline_add_samples(timeline));
  TRY(timeline_add_markers(timeline));
  /* The viewer refuses a file without threads. */
  if (!timeline->tracks.count) TRY(timeline_main_track(timeline, NO_ID, &(ThreadTrack *){0}));
  TRY(json_put(out, "{\"meta\":"));
  TRY(put_meta(timeline, out));
  TRY(json_put(out, ",\n"));
  TRY(code_put(&timeline->code, out));
  TRY(json_put(out, ",\n\"threads\":["));
  TRY(put_tracks(writer, out));
  return json_put(out, "]}\n");
}

int firefox_write(Profile *profile, const Selection *selection, Buffer *out, Job *job) {
  TRY(profile_need(profile, STAGE_LINES | STAGE_SCHEDULING | STAGE_WAIT_SITES | STAGE_SYSCALLS, job));
  Writer writer = {{profile, selection, {job}}, .names_events = profile->model.events.count > 1};
  int rc = put_profile(&writer, out);
  timeline_free(&writer.timeline);
  map_free(&writer.tid_uses);
  map_free(&writer.pid_uses);
  map_free(&writer.pid_repeats);
  return rc;
}
