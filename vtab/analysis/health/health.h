/* Reasons to distrust a profile's numbers, each with what to do about it: those that its importers found, and those
 * that show in its samples. */
#pragma once

#include "vtab/analysis/health/frameless.h"
#include "vtab/analysis/sched/scheduling.h"
#include "vtab/analysis/shown.h"
#include "vtab/analysis/stacks.h"

/* Whether perf_health should read source lines, which is the only way to find damaged DWARF. Where that would be slow,
 * it is left to the first query that needs lines. */
bool health_needs_lines(const Model *model, const Symbols *symbols);

typedef struct {
  const Stacks *stacks;
  const Shown *shown;
  const Scheduling *scheduling;
  const Frameless *frameless;
  const char *missing_disassembler; /* advice on what to install, if perf_annotate has lacked one; or NULL */
} HealthInputs;

/* The caller zeroes `findings` and frees it whatever happens. */
int health_check(const HealthInputs *inputs, Findings *findings, Job *job);
