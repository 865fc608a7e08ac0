/* A profile: its files, the model that they are read into, and the analyses that have been built on that so far. Each
 * is a stage, built on first use. */
#pragma once

#include "vtab/analysis/address_names.h"
#include "vtab/analysis/cpu_counters.h"
#include "vtab/analysis/health/frameless.h"
#include "vtab/analysis/memory/data_symbols.h"
#include "vtab/analysis/sched/critical_path.h"
#include "vtab/analysis/shown.h"
#include "vtab/analysis/stacks.h"
#include "vtab/analysis/syscall/syscalls.h"
#include "vtab/analysis/wait_sites.h"
#include "vtab/profile/sources.h"

/* Each stage's comment names what it fills. profile.c lists the stages that each needs, and those always come before it
 * here. */
typedef enum {
  STAGE_EVENTS = 1 << 0,           /* the model's description */
  STAGE_SAMPLES = 1 << 1,          /* the model's contents */
  STAGE_COUNTERS = 1 << 2,         /* `counters` */
  STAGE_SHOWN = 1 << 3,            /* `shown` */
  STAGE_SYMBOL_SEARCH = 1 << 4,    /* `symbol_search` */
  STAGE_SYMBOLS = 1 << 5,          /* `symbols` */
  STAGE_LINES = 1 << 6,            /* `lines` */
  STAGE_STACKS = 1 << 7,           /* `stacks`; with `shown`, all that a report needs */
  STAGE_SCHEDULING = 1 << 8,       /* `scheduling` */
  STAGE_STATES_BY_THREAD = 1 << 9, /* `states_by_thread` */
  STAGE_USER_STACKS = 1 << 10,     /* what profile_user_stacks gives */
  STAGE_HEALTH = 1 << 11,          /* `frameless`; it also needs every stage that health_check reads */
  STAGE_WAIT_SITES = 1 << 12,      /* `wait_sites` */
  STAGE_SYSCALLS = 1 << 13,        /* `syscalls` */
  STAGE_DATA_SYMBOLS = 1 << 14,    /* `data_symbols` */
  STAGE_CPU_COUNTERS = 1 << 15,    /* `cpu_counters` */
} Stage;

typedef struct Profile {
  uint32_t references;
  int64_t serial;                   /* tells it from any profile attached before or after */
  unsigned ready;                   /* the stages that are built */
  char *refusal;                    /* an error that ATTACH could not report, which every query then gives */
  const char *missing_disassembler; /* what to install, once perf_annotate has lacked it; or NULL */
  Options options;
  Sources sources;
  Strings strings;

  Model model;
  Counters counters;
  Shown shown;
  AddressNames address_names; /* grows with each binary that a lookup needs */
  SymbolSearch symbol_search;
  Symbols symbols;
  Lines lines;
  Stacks stacks;
  /* These two lack the kernel's names. They are built only while the reading of those is put off. */
  Symbols user_symbols;
  Stacks user_stacks;
  Scheduling scheduling;
  StatesByThread states_by_thread;
  Frameless frameless;
  WaitSites wait_sites;
  Syscalls syscalls;
  DataSymbols data_symbols;
  CpuCounters cpu_counters;
} Profile;

/* Gives NULL when out of memory. The caller holds the only reference; it sets the options and then adds the sources. */
Profile *profile_new(void);
Profile *profile_retain(Profile *profile);
void profile_release(Profile *profile);

/* Builds the stages in `wanted`, a set of Stage bits. A stage that fails is undone, so a later call starts it
 * afresh. */
int profile_build(Profile *profile, unsigned wanted, Job *job);

/* Runs `work`, which reads binaries but is not a stage, since its result is not kept. Any problems that it notes with
 * the files are dropped. */
int profile_read_files(Profile *profile, int (*work)(void *context, const SymbolSources *), void *context, Job *job);

/* Names an address in the sample's process or kernel. STAGE_SAMPLES must be built. */
int profile_name_address(Profile *profile, uint32_t sample, uint64_t address, AddressName *name, Job *job);

/* Stacks in which the kernel's functions may lack their names, since /proc/kallsyms is slow to read. */
static inline const Stacks *profile_user_stacks(const Profile *profile) {
  return profile->ready & STAGE_STACKS ? &profile->stacks : &profile->user_stacks;
}

static inline int profile_need(Profile *profile, unsigned wanted, Job *job) {
  return wanted & ~profile->ready ? profile_build(profile, wanted, job) : SQLITE_OK;
}
