#include "vtab/profile/profile.h"

#include "vtab/analysis/health/health.h"
#include "vtab/base/pool.h"
#include "vtab/base/shortage.h"
#include "vtab/base/thread_stack.h"

/* The state of one call of profile_build. */
typedef struct {
  Profile *profile;
  Job *job;
  KernelLookahead *lookahead; /* or NULL */
  unsigned wanted;
  bool wants_kernel_names;
} Build;

static SymbolSources sources_of(const Build *build) {
  return symbol_sources(&build->profile->options, &build->profile->strings, NULL, build->job);
}

static int build_events(Profile *profile, const Build *build) {
  return sources_describe(&profile->sources, &profile->model, &profile->options, build->job);
}

static int build_samples(Profile *profile, const Build *build) {
  return sources_read(&profile->sources, &profile->model, &profile->options, build->lookahead, build->job);
}

static int build_counters(Profile *profile, const Build *build) {
  return counters_build(&profile->counters, &profile->model, build->job);
}

static int build_shown(Profile *profile, const Build *build) {
  return shown_build(&profile->shown, &profile->model, &profile->counters, build->job);
}

static int build_symbol_search(Profile *profile, const Build *build) {
  return symbol_search_run(&profile->symbol_search, &profile->model, sources_of(build), build->lookahead,
                           !build->wants_kernel_names);
}

static int build_symbols(Profile *profile, const Build *build) {
  TRY(symbol_search_finish(&profile->symbol_search, &profile->model, sources_of(build)));
  return symbols_build(&profile->symbols, &profile->model, &profile->symbol_search, build->job);
}

static int build_lines(Profile *profile, const Build *build) {
  return lines_build(&profile->lines, &profile->model, &profile->symbols, sources_of(build));
}

static int build_stacks(Profile *profile, const Build *build) {
  return stacks_build(&profile->stacks, &profile->model, &profile->symbols, &profile->lines, build->job);
}

static int build_user_stacks(Profile *profile, const Build *build) {
  TRY(symbols_build(&profile->user_symbols, &profile->model, &profile->symbol_search, build->job));
  return stacks_build(&profile->user_stacks, &profile->model, &profile->user_symbols, &profile->lines, build->job);
}

static int build_scheduling(Profile *profile, const Build *build) {
  return scheduling_build(&profile->scheduling, &profile->model, build->job);
}

static int build_states_by_thread(Profile *profile, const Build *build) {
  return states_by_thread_build(&profile->states_by_thread, &profile->model, &profile->scheduling, build->job);
}

static int build_frameless(Profile *profile, const Build *build) {
  return frameless_build(&profile->frameless, &profile->model, &profile->symbols, sources_of(build));
}

static int build_wait_sites(Profile *profile, const Build *build) {
  return wait_sites_build(&profile->wait_sites, &profile->model, profile->scheduling.schedule, &profile->symbols,
                          build->job);
}

static int build_syscalls(Profile *profile, const Build *build) {
  return syscalls_build(&profile->syscalls, &profile->model, build->job);
}

static int build_data_symbols(Profile *profile, const Build *build) {
  return data_symbols_build(&profile->data_symbols, &profile->address_names, &profile->model, sources_of(build));
}

static int build_cpu_counters(Profile *profile, const Build *build) {
  return cpu_counters_build(&profile->cpu_counters, &profile->model, build->job);
}

static void clear_events(Profile *profile) {
  sources_forget(&profile->sources);
  model_free(&profile->model);
}

static void clear_user_stacks(Profile *profile) {
  stacks_free(&profile->user_stacks);
  symbols_free(&profile->user_symbols);
}

static void clear_samples(Profile *profile) {
  address_names_free(&profile->address_names);
  model_free_contents(&profile->model);
}

static void clear_counters(Profile *profile) { counters_free(&profile->counters); }
static void clear_shown(Profile *profile) { shown_free(&profile->shown); }
static void clear_symbol_search(Profile *profile) { symbol_search_free(&profile->symbol_search); }
static void clear_symbols(Profile *profile) { symbols_free(&profile->symbols); }
static void clear_lines(Profile *profile) { lines_free(&profile->lines); }
static void clear_stacks(Profile *profile) { stacks_free(&profile->stacks); }
static void clear_scheduling(Profile *profile) { scheduling_free(&profile->scheduling); }
static void clear_states_by_thread(Profile *profile) { states_by_thread_free(&profile->states_by_thread); }
static void clear_frameless(Profile *profile) { frameless_free(&profile->frameless); }
static void clear_wait_sites(Profile *profile) { wait_sites_free(&profile->wait_sites); }
static void clear_syscalls(Profile *profile) { syscalls_free(&profile->syscalls); }
static void clear_data_symbols(Profile *profile) { chunked_free(&profile->data_symbols); }
static void clear_cpu_counters(Profile *profile) { cpu_counters_free(&profile->cpu_counters); }

static bool has_readings(const Profile *profile) { return profile->model.has_readings; }
static bool has_inlines(const Profile *profile) { return profile->model.has_inlines; }
static bool has_kernel_names(const Profile *profile) { return !profile->symbol_search.is_kernel_put_off; }
static bool has_stacks_of_sleeps(const Profile *profile) {
  return sleeps_have_stacks(&profile->model, profile->scheduling.schedule);
}
static bool has_little_dwarf(const Profile *profile) { return health_needs_lines(&profile->model, &profile->symbols); }

/* In the order of Stage. */
static const struct {  // NOLINT(clang-analyzer-optin.performance.Padding): a few rows, in the order of reading
  unsigned needs;
  int (*build)(Profile *, const Build *);
  void (*clear)(Profile *); /* undoes `build`, however far that got */
  unsigned may_need;
  bool (*condition)(const Profile *); /* for `may_need`; asked once `needs` are built */
} stages[] = {
    {0, build_events, clear_events},
    {STAGE_EVENTS, build_samples, clear_samples},
    {STAGE_SAMPLES, build_counters, clear_counters},
    {STAGE_SAMPLES, build_shown, clear_shown, STAGE_COUNTERS, has_readings},
    {STAGE_SAMPLES, build_symbol_search, clear_symbol_search},
    {STAGE_SYMBOL_SEARCH, build_symbols, clear_symbols},
    {STAGE_SYMBOLS, build_lines, clear_lines},
    {STAGE_SHOWN | STAGE_SYMBOLS, build_stacks, clear_stacks, STAGE_LINES, has_inlines},
    {STAGE_SAMPLES, build_scheduling, clear_scheduling},
    {STAGE_SCHEDULING, build_states_by_thread, clear_states_by_thread},
    {STAGE_SHOWN | STAGE_SYMBOL_SEARCH, build_user_stacks, clear_user_stacks, STAGE_STACKS, has_kernel_names},
    {STAGE_STACKS | STAGE_SCHEDULING, build_frameless, clear_frameless, STAGE_LINES, has_little_dwarf},
    {STAGE_SCHEDULING, build_wait_sites, clear_wait_sites, STAGE_SYMBOLS, has_stacks_of_sleeps},
    {STAGE_SAMPLES, build_syscalls, clear_syscalls},
    {STAGE_SAMPLES, build_data_symbols, clear_data_symbols},
    {STAGE_SAMPLES, build_cpu_counters, clear_cpu_counters},
};

Profile *profile_new(void) {
  Profile *profile = items_new_filled(1, sizeof *profile, 0);
  if (!profile) return NULL;
  profile->references = 1;
  profile->model.strings = &profile->strings;
  sqlite3_randomness(sizeof profile->serial, &profile->serial);
  return profile;
}

Profile *profile_retain(Profile *profile) {
  profile->references++;
  return profile;
}

void profile_release(Profile *profile) {
  if (!profile || --profile->references) return;
  for (size_t i = COUNT_OF(stages); i-- > 0;) stages[i].clear(profile);
  sources_free(&profile->sources);
  options_free(&profile->options);
  strings_free(&profile->strings);
  sqlite3_free(profile->refusal);
  sqlite3_free(profile);
}

/* Each thread that reads binaries has files open, so one alone may succeed where several lack descriptors. */
static int build_stage(const Build *build, size_t stage) {
  Job *job = build->job;
  int rc = stages[stage].build(build->profile, build);
  bool may_fit_one_thread =
      shortage_was_met(job) && job->threads > 1 && 1U << stage & (STAGE_SYMBOL_SEARCH | STAGE_LINES);
  if ((rc = shortage_settle(job, rc))) stages[stage].clear(build->profile);
  if (rc != SQLITE_ERROR || !may_fit_one_thread) return rc;
  sqlite3_free(job->message);
  job->message = NULL;
  job->threads = 1;
  return build_stage(build, stage);
}

static int build_all(const Build *build, unsigned wanted) {
  Profile *profile = build->profile;
  for (size_t i = 0; i < COUNT_OF(stages); i++) {
    if (!((wanted & ~profile->ready) >> i & 1)) continue;
    TRY(build_all(build, stages[i].needs));
    if (stages[i].may_need && stages[i].condition(profile)) TRY(build_all(build, stages[i].may_need));
    if (!(profile->ready >> i & 1)) TRY(build_stage(build, i));
    profile->ready |= 1U << i;
    if (profile->ready & STAGE_STACKS) profile->ready |= STAGE_USER_STACKS; /* full stacks serve as user stacks too */
  }
  return SQLITE_OK;
}

static int build_wanted(void *context) {
  const Build *build = context;
  return build_all(build, build->wanted);
}

/* Adds to `wanted` every stage that those stages always need. */
static unsigned with_needs(unsigned wanted) {
  for (size_t i = COUNT_OF(stages); i-- > 0;) {
    if (wanted >> i & 1) wanted |= stages[i].needs;
  }
  return wanted;
}

int profile_build(Profile *profile, unsigned wanted, Job *job) {
  if (profile->refusal) {
    job->message = sqlite3_mprintf("%s", profile->refusal);
    return job->message ? SQLITE_ERROR : SQLITE_NOMEM;
  }
  Progress progress = {profile->options.progress};
  KernelLookahead lookahead = {0};
  unsigned needed = with_needs(wanted);
  bool wants_kernel_names = needed & STAGE_SYMBOLS ||
                            (needed & STAGE_SYMBOL_SEARCH && (profile->options.kallsyms || profile->options.inlines));
  bool may_look_ahead = wants_kernel_names && pool_size(profile->options.threads) > 1;
  Shortage shortage = {0};
  job->threads = pool_size(profile->options.threads);
  job->progress = &progress;
  job->shortage = &shortage;
  Build build = {profile, job, may_look_ahead ? &lookahead : NULL, wanted, wants_kernel_names};
  int rc = thread_stack_run_with_room(build_wanted, &build);
  kernel_lookahead_free(&lookahead);
  progress_end(&progress);
  job->progress = NULL;
  job->shortage = NULL;
  return rc;
}

typedef struct {
  int (*work)(void *context, const SymbolSources *);
  void *context;
  SymbolSources sources;
} FileWork;

static int do_file_work(void *context) {
  const FileWork *task = context;
  return task->work(task->context, &task->sources);
}

int profile_read_files(Profile *profile, int (*work)(void *context, const SymbolSources *), void *context, Job *job) {
  FileNotes notes = {0};
  Shortage shortage = {0};
  job->threads = pool_size(profile->options.threads);
  job->shortage = &shortage;
  FileWork task = {work, context, symbol_sources(&profile->options, &profile->strings, &notes, job)};
  int rc = shortage_settle(job, thread_stack_run_with_room(do_file_work, &task));
  job->shortage = NULL;
  file_notes_free(&notes);
  return rc;
}

typedef struct {
  Profile *profile;
  uint32_t sample;
  uint64_t address;
  AddressName *name;
} Naming;

static int name_address(void *context, const SymbolSources *sources) {
  const Naming *naming = context;
  return address_name_find(&naming->profile->address_names, &naming->profile->model, sources, naming->sample,
                           naming->address, naming->name);
}

int profile_name_address(Profile *profile, uint32_t sample, uint64_t address, AddressName *name, Job *job) {
  Naming naming = {profile, sample, address, name};
  int rc = name_address(&naming, NULL);
  return rc == NEEDS_SOURCES ? profile_read_files(profile, name_address, &naming, job) : rc;
}
