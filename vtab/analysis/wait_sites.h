/* Where in the kernel a thread went to sleep, by its stack at the switch. */
#pragma once

#include "vtab/analysis/symbols.h"

typedef struct {
  const Model *model;
  const Symbols *symbols;
  uint8_t *kind_of_function; /* NULL if no sleep has a stack */
} WaitSites;

typedef struct {
  const char *function; /* NULL if not known */
  int8_t is_io;         /* -1 if not known */
} WaitSite;

bool sleeps_have_stacks(const Model *model, const Schedule *schedule);

/* The symbols must be built if sleeps_have_stacks, and are not read otherwise. */
int wait_sites_build(WaitSites *sites, const Model *model, const Schedule *schedule, const Symbols *symbols, Job *job);
void wait_sites_free(WaitSites *sites);

/* Both fields are unknown for a state that is not a sleep. */
WaitSite wait_site_of(const WaitSites *sites, const Schedule *schedule, const ThreadState *state);
