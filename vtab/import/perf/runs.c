#include "vtab/import/perf/runs.h"

#include <math.h>

#include "vtab/base/sort.h"

enum { PAUSE_INTERVALS = 4 };

/* perf writes to NAME, and renames that to NAME.TIME when it is whole. A last file that perf left open is still NAME,
 * so its path sorts before the earlier files. */
static bool is_left_open(const Recording *recording) {
  return recording->sibling && text_starts_with(recording->sibling->input->path, recording->input->path);
}

static int note_sibling(SourceFile *const *files, uint32_t place, Map *nearest) {
  Recording *recording = files[place]->state;
  if (!recording_lacks_features(recording)) return map_put(nearest, recording->events_key, place);
  uint32_t found = map_get(nearest, recording->events_key);
  if (found != NO_ID && !is_left_open(recording)) recording->sibling = files[found]->state;
  return SQLITE_OK;
}

int siblings_find(SourceFile *const *files, uint32_t count) {
  Map after = {0}, before = {0};
  int rc = SQLITE_OK;
  for (uint32_t i = count; !rc && i-- > 0;) rc = note_sibling(files, i, &after);
  for (uint32_t i = 0; !rc && i < count; i++) rc = note_sibling(files, i, &before);
  map_free(&after);
  map_free(&before);
  return rc;
}

typedef struct {
  Map by_origin;
  Keyed *order; /* by the first file of each one's family, and then by whether it was left open */
} FamilySearch;

static int find_family(FamilySearch *search, const Recording *recording, uint32_t place) {
  const HeaderFacts *facts = &recording_described_by(recording)->facts;
  Key origin = key_join(recording->events_key, key_join(key_of_text(facts->hostname), key_of_text(facts->cmdline)));
  uint32_t family = MIN(map_get(&search->by_origin, origin), place);
  search->order[place] = (Keyed){(uint64_t)family * 2 + is_left_open(recording), place};
  return map_put(&search->by_origin, origin, family);
}

static int list_families(FamilySearch *search, SourceFile *const *files, uint32_t count, Families *families) {
  for (uint32_t i = 0; i < count; i++) TRY(find_family(search, files[i]->state, i));
  TRY(keyed_sort(search->order, count));
  for (uint32_t i = 0; i < count; i++) {
    TRY(array_push(&families->recordings, files[search->order[i].id]->state));
    if (i + 1 == count || search->order[i + 1].key / 2 != search->order[i].key / 2)
      TRY(array_push(&families->ends, i + 1));
  }
  return SQLITE_OK;
}

int families_find(SourceFile *const *files, uint32_t count, Families *families) {
  FamilySearch search = {.order = items_new(count, sizeof(Keyed))};
  int rc = search.order ? list_families(&search, files, count, families) : SQLITE_NOMEM;
  sqlite3_free(search.order);
  map_free(&search.by_origin);
  return rc;
}

void families_free(Families *families) {
  array_free(&families->recordings);
  array_free(&families->ends);
}

static bool has_times(const SurveyedFile *file) { return file->first_ts <= file->last_ts; }
static int64_t middle_of(const SurveyedFile *file) { return file->first_ts + (file->last_ts - file->first_ts) / 2; }

static bool holds_middle_of(const SurveyedFile *file, const SurveyedFile *other) {
  return file->first_ts <= middle_of(other) && middle_of(other) <= file->last_ts;
}

/* Neighbouring files overlap a little, since perf empties one ring buffer after another. Two that cover much the same
 * time are copies, or come from machines that are alike. */
static bool repeats_any(const SurveyedFile *first, const SurveyedFile *file) {
  for (const SurveyedFile *earlier = first; earlier < file; earlier++) {
    if (has_times(earlier) && holds_middle_of(earlier, file) && holds_middle_of(file, earlier)) return true;
  }
  return false;
}

/* Whether `file` continues the run that begins with `first`. `latest_ts` is the last sample's time in that run so
 * far. */
static bool continues(const SurveyedFile *first, const SurveyedFile *file, int64_t latest_ts) {
  if (first->kernel.name && file->kernel.name && first->kernel.start != file->kernel.start) return false;
  if (first->starts_workload && file->starts_workload) return false;
  bool follows = has_times(file) && middle_of(file) > latest_ts;
  if (recording_rotates(first->recording)) return follows || !has_times(file) || !repeats_any(first, file);
  /* Without --switch-output, files are one run only if something cut a recording into pieces. */
  const SurveyedFile *previous = file - 1;
  return follows && !file->starts_workload && has_times(previous) && file->first_ts > middle_of(previous);
}

uint32_t run_size(const SurveyedFile *first, uint32_t available) {
  uint32_t size = 1;
  for (int64_t latest_ts = first->last_ts; size < available && continues(first, first + size, latest_ts); size++)
    latest_ts = MAX(latest_ts, first[size].last_ts);
  return size;
}

static int64_t span_of(const SurveyedFile *file) { return file->last_ts - file->first_ts; }

/* After a gap in the data, the first samples may copy their times from the file before, so the jump can come later. */
static int64_t longest_pause(const Survey *survey, const SurveyedFile *previous, const SurveyedFile *file) {
  int64_t longest = 0, latest = previous->last_ts;
  for (uint32_t i = file->start.samples; i < file->end.samples; i++) {
    int64_t ts = sample_ts(survey->import->builder->model, i);
    if (ts <= latest) continue;
    longest = MAX(longest, ts - latest);
    latest = ts;
  }
  return longest;
}

/* Whether the pause is long compared with the two files, and with the usual time between their samples. */
static bool could_hold_file(int64_t pause, const SurveyedFile *previous, const SurveyedFile *file) {
  int64_t interval = span_of(previous) / (previous->end.samples - previous->start.samples);
  return pause > MIN(span_of(previous), span_of(file)) / 2 && pause / PAUSE_INTERVALS > interval;
}

int gaps_report(const Survey *survey) {
  Builder *builder = survey->import->builder;
  const SurveyedFile *previous = NULL;
  for (const SurveyedFile *file = survey->files.items; file <= array_last(&survey->files); file++) {
    if (!has_times(file)) continue;
    int64_t pause = previous && file->recording->continues_frame ? longest_pause(survey, previous, file) : 0;
    if (pause && could_hold_file(pause, previous, file)) {
      const char *path = builder->model->files.items[file->recording->file].path;
      return builder_add_finding(builder, (Finding){"truncated", path, .samples = NO_VALUE, .pct = NAN},
                                 "No sample was taken for %.1f ms before or in this file. If the program was not idle, "
                                 "a file is missing, and the samples from here on may be wrong, since perf record -z "
                                 "compresses each file against those before. Merge all of the run's files.",
                                 (double)pause / 1e6);
    }
    previous = file;
  }
  return SQLITE_OK;
}
