#include "vtab/profile/profile.h"

#include "vtab/profile/events.h"
#include "vtab/profile/frame_lines.h"
#include "vtab/profile/functions.h"
#include "vtab/profile/load.h"
#include "vtab/sched/critical_path.h"
#include "vtab/symbols/kernel_lookahead.h"

static int symbols_build(Profile *profile, Job *job) {
  return profile->options.inlines ? profile_need(profile, STAGE_LINES, job) : SQLITE_OK;
}
static void symbols_clear(Profile *profile) { (void)profile; }

/* `clear` undoes `build`, however far that got. */
static const struct {
  Stage needs;
  int (*build)(Profile *, Job *);
  void (*clear)(Profile *);
} stages[STAGE_COUNT] = {
    [STAGE_EVENTS] = {STAGE_NONE, events_build, events_clear},
    [STAGE_SAMPLES] = {STAGE_EVENTS, samples_build, samples_clear},
    [STAGE_COUNTERS] = {STAGE_SAMPLES, counters_build, counters_clear},
    [STAGE_SHOWN] = {STAGE_SAMPLES, shown_build, shown_clear},
    [STAGE_FUNCTIONS] = {STAGE_SHOWN, functions_build, functions_clear},
    [STAGE_LINES] = {STAGE_FUNCTIONS, frame_lines_build, frame_lines_clear},
    [STAGE_SYMBOLS] = {STAGE_FUNCTIONS, symbols_build, symbols_clear},
    [STAGE_SCHEDULE] = {STAGE_SAMPLES, schedule_build, schedule_clear},
    [STAGE_STATES_BY_THREAD] = {STAGE_SCHEDULE, states_by_thread_build, states_by_thread_clear},
};

Profile *profile_new(const char *path) {
  Profile *profile = items_new_filled(1, sizeof *profile, 0);
  if (!profile) return NULL;
  profile->references = 1;
  sqlite3_randomness(sizeof profile->serial, &profile->serial);
  if (input_init(&profile->input, path) == SQLITE_OK) return profile;
  profile_release(profile);
  return NULL;
}

Profile *profile_retain(Profile *profile) {
  profile->references++;
  return profile;
}

void profile_release(Profile *profile) {
  if (!profile || --profile->references) return;
  for (int stage = STAGE_COUNT - 1; stage > STAGE_NONE; stage--) stages[stage].clear(profile);
  input_close(&profile->input);
  sqlite3_free(profile->input.path);
  options_free(&profile->options);
  strings_free(&profile->strings);
  array_free(&profile->file_notes.list);
  map_free(&profile->file_notes.seen);
  sqlite3_free(profile->refusal);
  sqlite3_free(profile);
}

static int build_stage(Profile *profile, Stage stage, Job *job) {
  if (profile->refusal) {
    job->message = sqlite3_mprintf("%s", profile->refusal);
    return job->message ? SQLITE_ERROR : SQLITE_NOMEM;
  }
  TRY(profile_need(profile, stages[stage].needs, job));
  int rc = stages[stage].build(profile, job);
  if (rc) {
    stages[stage].clear(profile);
  } else {
    profile->ready |= 1U << stage;
  }
  return rc;
}

/* The outermost call owns what lasts across the stages that it needs. */
int profile_build(Profile *profile, Stage stage, Job *job) {
  if (job->progress) return build_stage(profile, stage, job);
  Progress progress = {profile->options.progress};
  KernelLookahead lookahead = {0};
  job->progress = &progress;
  if (options_allow_threads(&profile->options, 2) && stage >= STAGE_FUNCTIONS && stage <= STAGE_SYMBOLS)
    profile->kernel_lookahead = &lookahead;
  int rc = build_stage(profile, stage, job);
  kernel_lookahead_free(&lookahead);
  profile->kernel_lookahead = NULL;
  progress_end(&progress);
  job->progress = NULL;
  return rc;
}
