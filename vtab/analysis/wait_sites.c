#include "vtab/analysis/wait_sites.h"

typedef enum { ORDINARY, SLEEPS, SLEEPS_FOR_IO } FunctionKind;

/* Some kernel functions only put their caller to sleep. The kernel keeps them in a section of their own, which
 * /proc/PID/wchan skips. Neither a recording nor a saved file has that section's bounds, so they are listed by name. */
static const char *const sleeping_for_io[] = {"io_schedule*", "bit_wait_io*", "wait_for_completion_io*",
                                              "wait_for_common_io*", "mutex_lock_io*"};
static const char *const sleeping[] = {"schedule",
                                       "schedule_timeout*",
                                       "schedule_hrtimeout*",
                                       "schedule_preempt_disabled",
                                       "schedule_rtlock",
                                       "preempt_schedule*",
                                       "cond_resched",
                                       "do_nanosleep",
                                       "usleep_range*",
                                       "wait_for_common",
                                       "do_wait_for_common",
                                       "wait_for_completion*",
                                       "bit_wait*",
                                       "wait_on_bit*",
                                       "out_of_line_wait_on_bit*",
                                       "mutex_lock*",
                                       "ww_mutex_lock*",
                                       "rt_mutex_*lock*",
                                       "rt_mutex_schedule",
                                       "rwbase_*_lock",
                                       "rtlock_slowlock*",
                                       "rwsem_down_*",
                                       "ldsem_down_*",
                                       "percpu_down_*",
                                       "down",
                                       "down_common",
                                       "down_interruptible",
                                       "down_killable",
                                       "down_timeout",
                                       "down_read*",
                                       "down_write*",
                                       "hrtimer_nanosleep_restart"};

enum { LONGEST_NAME = 63 };

static bool matches_any(const char *name, const char *const *patterns, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (*patterns[i] == *name && !sqlite3_strglob(patterns[i], name)) return true;
  }
  return false;
}

/* Leading underscores and a compiler's suffix, as in __mutex_lock.constprop.0, make no difference. */
static FunctionKind kind_of(const char *name) {
  char stem[LONGEST_NAME + 1];
  name += strspn(name, "_");
  sqlite3_snprintf(sizeof stem, stem, "%.*s", (int)MIN(strcspn(name, "."), LONGEST_NAME), name);
  if (matches_any(stem, sleeping_for_io, COUNT_OF(sleeping_for_io))) return SLEEPS_FOR_IO;
  return matches_any(stem, sleeping, COUNT_OF(sleeping)) ? SLEEPS : ORDINARY;
}

/* Gives NO_ID unless the state is a sleep that has a sample. */
static uint32_t callsite_of(const Model *model, const Schedule *schedule, const ThreadState *state) {
  bool has_sample = state->sample != NO_ID && state_kind(schedule, state) == STATE_BLOCKED;
  return has_sample ? sample_callsite(model, state->sample) : NO_ID;
}

bool sleeps_have_stacks(const Model *model, const Schedule *schedule) {
  for (uint32_t i = 0; i < schedule->states.count; i++) {
    uint32_t callsite = callsite_of(model, schedule, chunked_at(&schedule->states, i));
    if (callsite != NO_ID && model->callsites.items[callsite].parent != NO_ID) return true;
  }
  return false;
}

int wait_sites_build(WaitSites *sites, const Model *model, const Schedule *schedule, const Symbols *symbols, Job *job) {
  *sites = (WaitSites){model, symbols};
  if (!sleeps_have_stacks(model, schedule)) return SQLITE_OK;
  if (!(sites->kind_of_function = items_new(symbols->functions.count, 1))) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < symbols->functions.count; i++) {
    TRY(job_poll_at(job, i));
    const char *name = symbols->functions.items[i].name;
    sites->kind_of_function[i] = name ? kind_of(name) : ORDINARY;
  }
  return SQLITE_OK;
}

void wait_sites_free(WaitSites *sites) {
  sqlite3_free(sites->kind_of_function);
  *sites = (WaitSites){0};
}

/* The function that sleeps is always within this many frames of the innermost. The bound keeps deep stacks cheap. */
enum { MOST_FRAMES = 32 };

/* From the innermost frame outwards, a stack has the code that took the sample, then the functions that sleep, and then
 * their caller, which is the answer. */
WaitSite wait_site_of(const WaitSites *sites, const Schedule *schedule, const ThreadState *state) {
  const Model *model = sites->model;
  uint32_t id = sites->kind_of_function ? callsite_of(model, schedule, state) : NO_ID;
  FunctionKind seen = ORDINARY;
  for (int step = 0; id != NO_ID && step < MOST_FRAMES; step++, id = model->callsites.items[id].parent) {
    uint32_t frame = model->callsites.items[id].frame, function = sites->symbols->function_of_frame[frame];
    if (!frame_binary(model, frame)->is_kernel) break;
    FunctionKind kind = sites->kind_of_function[function];
    if (kind == ORDINARY && seen != ORDINARY) {
      const char *name = sites->symbols->functions.items[function].name;
      if (name) return (WaitSite){name, seen == SLEEPS_FOR_IO ? 1 : 0};
      break;
    }
    seen = MAX(seen, kind);
  }
  return (WaitSite){NULL, seen == SLEEPS_FOR_IO ? 1 : -1};
}
