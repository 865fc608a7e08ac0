#include "vtab/analysis/stack_health.h"

#include "vtab/binary/unwind/unwind_error.h"

static bool starts_a_thread(const Function *function) {
  static const char *const roots[] = {"main",         "_start",  "__libc_start_main", "__libc_start_call_main",
                                      "start_thread", "__clone", "__clone3",          "clone",
                                      "clone3",       NULL};
  return function->name && text_is_one_of(function->name, roots);
}

/* Without frame pointers the kernel finds no caller, or follows a stray value to an address that nothing maps. Above
 * main that is harmless. */
static void check_stack(const Stacks *stacks, const StackTally *stack, int64_t *broken, int64_t *cut) {
  const Model *model = stacks->model;
  uint32_t user_frames = 0;
  bool strays = false, is_rooted = false;
  for (StackWalk walk = stack_walk_from(stacks, stack->callsite); stack_walk_next(&walk);) {
    const Binary *binary = frame_binary(model, walk.frame);
    if (binary->is_kernel || stack_walk_is_inlined(&walk)) continue;
    strays |= user_frames++ && binary->kind == BINARY_NONE;
    is_rooted |= starts_a_thread(stack_walk_function(&walk));
  }
  uint32_t limit = model->samplers.items[stack->event].stack_limit;
  if (stack->callsite == NO_ID || !limit) return;
  if (!is_rooted && (strays || user_frames == 1)) {
    *broken += stack->tally.samples;
  } else if (!strays && model->callsites.items[stack->callsite].depth + 1 == limit) {
    *cut += stack->tally.samples;
  }
}

int stack_health_check(const Stacks *stacks, const StackTallies *tallies, Findings *findings, Job *job) {
  const Model *model = stacks->model;
  int64_t broken = 0, cut = 0, counts[UNWIND_ERROR_COUNT] = {0};
  for (uint32_t i = 0; i < tallies->stacks.count; i++) {
    TRY(job_poll_at(job, i));
    check_stack(stacks, &tallies->stacks.items[i], &broken, &cut);
  }
  if (cut) {
    TRY(findings_add(findings, model->strings, finding_of_share("stacks", "depth limit", cut),
               "These stacks reach the kernel's depth limit and lack their outer frames. Raise "
               "kernel.perf_event_max_stack, and record with --call-graph fp,DEPTH."));
  }
  if (broken) {
    TRY(findings_add(findings, model->strings, finding_of_share("stacks", "frame pointers", broken),
               "These stacks end early, as they do in code without frame pointers, so totals of callers are too low. "
               "Build with -fno-omit-frame-pointer, or record with --call-graph dwarf."));
  }
  for (uint32_t i = 0; i < model->samples.unwind_error.count; i++)
    counts[sample_unwind_error(model, i)] += !sample_file(model, i)->is_checked;
  for (int error = UNWOUND + 1; error < UNWIND_ERROR_COUNT; error++) {
    if (counts[error])
      TRY(findings_add(findings, model->strings, finding_of_share("stacks", unwind_errors[error].name, counts[error]), "%s", unwind_errors[error].advice));
  }
  return SQLITE_OK;
}
