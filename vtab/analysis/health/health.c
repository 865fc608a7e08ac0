#include "vtab/analysis/health/health.h"

#include "vtab/analysis/health/counter_health.h"
#include "vtab/analysis/health/stack_health.h"
#include "vtab/analysis/health/symbol_health.h"
#include "vtab/analysis/health/unmapped_health.h"
#include "vtab/analysis/sched/schedule_health.h"
#include "vtab/analysis/syscall/syscalls.h"

enum { MOST_DWARF_TO_CHECK = 32 << 20 };

bool health_needs_lines(const Model *model, const Symbols *symbols) {
  uint64_t dwarf_size = 0;
  for (uint32_t i = 0; i < model->binaries.count; i++) dwarf_size += MIN(symbols->statuses[i].dwarf_size, UINT32_MAX);
  return dwarf_size && dwarf_size <= MOST_DWARF_TO_CHECK;
}

static bool is_share(const Finding *finding) {
  return finding->samples != NO_VALUE && (!strcmp(finding->topic, "stacks") || !strcmp(finding->topic, "symbols"));
}

/* Merges findings that have the same topic, subject and advice. A fault of a file is kept once, and the shares of
 * samples from several runs are added up. It also computes each share's `pct`. */
static int join_repeats(const Model *model, Findings *findings, Map *listed) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < findings->count; i++) {
    Finding finding = findings->items[i];
    Key key = key_join(key_join(key_of_text(finding.topic), key_of_text(finding.subject)), key_of_text(finding.advice));
    uint32_t id = map_get(listed, key);
    if (id != NO_ID && finding.samples == NO_VALUE && isnan(finding.pct)) continue;
    if (id == NO_ID || !is_share(&finding) || !is_share(&findings->items[id]) || model->runs.count == 1) {
      TRY(map_put(listed, key, id = kept++));
      findings->items[id] = finding;
    } else if (__builtin_add_overflow(findings->items[id].samples, finding.samples, &findings->items[id].samples)) {
      findings->items[id].samples = INT64_MAX;
    }
    Finding *joined = &findings->items[id];
    if (is_share(joined)) joined->pct = 100.0 * (double)joined->samples / model->samples.count;
  }
  findings->count = kept;
  return SQLITE_OK;
}

/* Tallies the samples that still need checking. A saved file brings its findings, so its samples are left out;
 * `unchecked` then lists the others. */
static int tally_unchecked(const Shown *shown, IdArray *unchecked, StackTallies *tallies, Job *job) {
  const Model *model = shown->model;
  bool has_checked = false;
  for (uint32_t i = 0; i < model->files.count; i++) has_checked |= model->files.items[i].is_checked;
  for (uint32_t i = 0; has_checked && i < model->samples.count; i++) {
    if (!sample_file(model, i)->is_checked) TRY(array_push(unchecked, i));
  }
  Selection selection = {unchecked->count, (const uint8_t *)unchecked->items};
  return stacks_tally(shown, has_checked ? &selection : NULL, BY_SAMPLER, tallies, job);
}

static int check_symbols(const Stacks *stacks, const Shown *shown, Findings *findings, Job *job) {
  IdArray unchecked = {0};
  StackTallies tallies = {0};
  int rc = tally_unchecked(shown, &unchecked, &tallies, job);
  if (!rc) rc = symbol_health_check(stacks, &tallies, findings, job);
  array_free(&unchecked);
  stack_tallies_free(&tallies);
  return rc;
}

static int check_stacks(const Stacks *stacks, const Frameless *frameless, Findings *findings, Job *job) {
  StackTraits *traits;
  int rc = stack_traits_find(stacks, &traits, job);
  if (!rc) rc = stack_health_check(stacks->model, traits, frameless, findings, job);
  if (!rc) rc = unmapped_health_check(stacks->model, traits, findings, job);
  sqlite3_free(traits);
  return rc;
}

typedef struct {
  double weight;
  Finding finding;
} Weighed;

/* Gives the number of samples that a finding affects. A truncated file puts all of them in doubt, so it comes first.
 * Other findings without a figure come last. */
static double weight_of(const Model *model, const Finding *finding) {
  if (!strcmp(finding->topic, "truncated")) return INFINITY;
  if (finding->samples != NO_VALUE) return (double)finding->samples;
  return isnan(finding->pct) ? -1 : finding->pct / 100 * model->samples.count;
}

static int compare_texts(const char *a, const char *b) { return strcmp(a ? a : "", b ? b : ""); }

/* The texts settle ties, so that the order does not depend on how the profile was loaded. */
static int compare_weighed(const void *left, const void *right) {
  const Weighed *a = left, *b = right;
  int order = COMPARE(b->weight, a->weight);
  if (!order) order = compare_texts(a->finding.topic, b->finding.topic);
  if (!order) order = compare_texts(a->finding.subject, b->finding.subject);
  return order ? order : compare_texts(a->finding.advice, b->finding.advice);
}

static int put_heaviest_first(const Model *model, Findings *findings) {
  Weighed *rows = items_new(findings->count, sizeof *rows);
  if (!rows) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < findings->count; i++)
    rows[i] = (Weighed){weight_of(model, &findings->items[i]), findings->items[i]};
  items_sort(rows, findings->count, sizeof *rows, compare_weighed);
  for (uint32_t i = 0; i < findings->count; i++) findings->items[i] = rows[i].finding;
  sqlite3_free(rows);
  return SQLITE_OK;
}

int health_check(const HealthInputs *inputs, Findings *findings, Job *job) {
  const Model *model = inputs->stacks->model;
  for (uint32_t i = 0; i < model->findings.count; i++) TRY(array_push(findings, model->findings.items[i]));
  if (inputs->shown->counters) TRY(counter_health_check(inputs->shown->counters, findings));
  TRY(schedule_health_check(model, inputs->scheduling, findings));
  TRY(check_stacks(inputs->stacks, inputs->frameless, findings, job));
  TRY(check_symbols(inputs->stacks, inputs->shown, findings, job));
  TRY(syscalls_check(model, findings));
  if (inputs->missing_disassembler)
    TRY(array_push(findings, (Finding){"disassembler", NULL, inputs->missing_disassembler, NO_VALUE, NAN}));
  Map listed = {0};
  int rc = join_repeats(model, findings, &listed);
  map_free(&listed);
  return rc ? rc : put_heaviest_first(model, findings);
}
