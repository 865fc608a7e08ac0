#include "vtab/analysis/health/symbol_health.h"

#include "vtab/analysis/health/stack_traits.h"
#include "vtab/base/file.h"

typedef struct {
  int64_t samples, unknown_samples;
  uint32_t last_stack, last_unknown_stack; /* the id of the stack last counted, plus one, so that each counts once */
} BinaryTally;

static void tally_once(int64_t *sum, uint32_t *last_stack, uint32_t stack_id, int64_t samples) {
  if (*last_stack != stack_id + 1) *sum += samples;
  *last_stack = stack_id + 1;
}

static void tally_stack(const Stacks *stacks, const StackTally *stack, uint32_t stack_id, BinaryTally *binaries) {
  for (StackWalk walk = stack_walk_from(stacks, stack->callsite); stack_walk_next(&walk);) {
    BinaryTally *tally = &binaries[frame_mapping(stacks->model, walk.frame)->binary];
    tally_once(&tally->samples, &tally->last_stack, stack_id, stack->tally.samples);
    if (!stack_walk_function(&walk)->name)
      tally_once(&tally->unknown_samples, &tally->last_unknown_stack, stack_id, stack->tally.samples);
  }
}

/* simpleperf and hiperf list the symbols that they found, and no file is searched for more. */
static const char *advice_for_unknown(const Binary *binary, const BinaryStatus *status) {
  if (!binary->list || binary->is_kernel || status->problem != PROBLEM_NO_SYMBOL)
    return problem_advice(status->problem);
  return "has no symbol at these addresses among those that the recording brought, as when it is stripped on the "
         "device. Give the recorder an unstripped copy.";
}

static int check_binary(const Stacks *stacks, uint32_t id, const BinaryTally *tally, Findings *findings) {
  Strings *strings = stacks->model->strings;
  const Binary *binary = &stacks->model->binaries.items[id];
  const BinaryStatus *status = &stacks->symbols->statuses[id];
  if (tally->unknown_samples && !binary_is_unmapped(binary)) {
    TRY(findings_add(findings, strings, finding_of_share("symbols", binary->module, tally->unknown_samples), "%s%s%s",
                     binary->printable_path, *binary->path ? " " : "", advice_for_unknown(binary, status)));
  }
  if (!status->is_unverified || tally->samples == 0) return SQLITE_OK;
  if (binary->doubt == DOUBT_OTHER_INODE) {
    return findings_add(findings, strings, finding_of_share("symbols", binary->module, tally->samples),
                        "%s may not be the file that ran, which had another inode, as in a container. Give the "
                        "container's /proc/PID/root as symfs=, or record with --buildid-mmap.",
                        binary->printable_path);
  }
  return findings_add(
      findings, strings, finding_of_share("symbols", binary->module, tally->samples),
      "%s may not be the file that ran: the recording has no build id for it, and is older or from another "
      "machine. Give the original under symfs=, or record with --buildid-all.",
      binary->printable_path);
}

static int check_binaries(const Stacks *stacks, const StackTallies *tallies, BinaryTally *binaries, Findings *findings,
                          Job *job) {
  for (uint32_t i = 0; i < tallies->stacks.count; i++) {
    TRY(job_poll_at(job, i));
    tally_stack(stacks, &tallies->stacks.items[i], i, binaries);
  }
  for (uint32_t i = 0; i < stacks->model->binaries.count; i++) TRY(check_binary(stacks, i, &binaries[i], findings));
  return SQLITE_OK;
}

static int check_files(const FileNotes *notes, Strings *strings, Findings *findings) {
  for (uint32_t i = 0; i < notes->list.count; i++) {
    const FileNote *note = &notes->list.items[i];
    TRY(findings_add(findings, strings,
                     (Finding){"symbols", path_base_name(note->path), .samples = NO_VALUE, .pct = NAN}, "%s %s",
                     note->path, problem_advice(note->problem)));
  }
  return SQLITE_OK;
}

int symbol_health_check(const Stacks *stacks, const StackTallies *tallies, Findings *findings, Job *job) {
  BinaryTally *binaries = items_new_filled(stacks->model->binaries.count, sizeof *binaries, 0);
  int rc = binaries ? check_binaries(stacks, tallies, binaries, findings, job) : SQLITE_NOMEM;
  sqlite3_free(binaries);
  TRY(rc);
  TRY(check_files(&stacks->symbols->notes, stacks->model->strings, findings));
  return check_files(&stacks->lines->notes, stacks->model->strings, findings);
}
