#include "vtab/import/perf/runs.h"

#include "vtab/base/sort.h"

typedef struct {
  Map by_origin, last_by_events;
  Keyed *order; /* by the first file of each one's family */
} FamilySearch;

/* An unfinished file names neither its host nor its command line, so it goes with the last that has its events. */
static int find_family(FamilySearch *search, const Recording *recording, uint32_t place) {
  const HeaderFacts *facts = &recording->facts;
  Key origin = key_join(recording->events_key, key_join(key_of_text(facts->hostname), key_of_text(facts->cmdline)));
  uint32_t family =
      facts->hostname ? map_get(&search->by_origin, origin) : map_get(&search->last_by_events, recording->events_key);
  search->order[place] = (Keyed){family = MIN(family, place), place};
  TRY(map_put(&search->by_origin, origin, family));
  return map_put(&search->last_by_events, recording->events_key, family);
}

static int list_families(FamilySearch *search, SourceFile *const *files, uint32_t count, Families *families) {
  for (uint32_t i = 0; i < count; i++) TRY(find_family(search, files[i]->state, i));
  TRY(keyed_sort(search->order, count));
  for (uint32_t i = 0; i < count; i++) {
    TRY(array_push(&families->recordings, files[search->order[i].id]->state));
    if (i + 1 == count || search->order[i + 1].key != search->order[i].key) TRY(array_push(&families->ends, i + 1));
  }
  return SQLITE_OK;
}

int families_find(SourceFile *const *files, uint32_t count, Families *families) {
  FamilySearch search = {.order = items_new(count, sizeof(Keyed))};
  int rc = search.order ? list_families(&search, files, count, families) : SQLITE_NOMEM;
  sqlite3_free(search.order);
  map_free(&search.by_origin);
  map_free(&search.last_by_events);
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

/* `latest_ts` is that of the files from `first` up to this one. */
static bool continues(const SurveyedFile *first, const SurveyedFile *file, int64_t latest_ts) {
  if (first->kernel.name && file->kernel.name && first->kernel.start != file->kernel.start) return false;
  bool follows = has_times(file) && middle_of(file) > latest_ts;
  if (recording_rotates(first->recording)) return follows || !has_times(file) || !repeats_any(first, file);
  /* Without that option, files are one run only if something cut a recording into pieces. */
  const SurveyedFile *previous = file - 1;
  return follows && !file->starts_workload && has_times(previous) && file->first_ts > middle_of(previous);
}

uint32_t run_size(const SurveyedFile *first, uint32_t available) {
  uint32_t size = 1;
  for (int64_t latest_ts = first->last_ts; size < available && continues(first, first + size, latest_ts); size++)
    latest_ts = MAX(latest_ts, first[size].last_ts);
  return size;
}
