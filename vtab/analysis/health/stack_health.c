#include "vtab/analysis/health/stack_health.h"

#include "vtab/analysis/health/unmapped_health.h"
#include "vtab/binary/unwind/unwind_error.h"

typedef enum {
  CAUSE_NONE,
  CAUSE_FRAME_POINTERS,
  CAUSE_DEPTH_LIMIT,
  CAUSE_LBR_FULL,
  CAUSE_DEFERRED_LOST,
  CAUSE_LINK_UNRECORDED,
  CAUSE_LINK_NEEDS_FILE,
  CAUSE_CALLER_IN_DOUBT,
  CAUSE_OTHER_STACK,
  CAUSE_COPY_FAILED,
  CAUSE_COPY_AT_LIMIT,
  CAUSE_BELOW_STACK,
  CAUSE_JIT_CODE,
  CAUSE_UNLISTED_MAPPINGS,
  CAUSE_COUNT,
} Cause;

/* The causes from CAUSE_OTHER_STACK on explain an unwind error. They have that error's name as their subject, and
 * replace its usual advice. */
static const struct {
  const char *subject, *advice;
} causes[CAUSE_COUNT] = {
    [CAUSE_FRAME_POINTERS] = {"frame pointers",
                              "These stacks end early or skip a caller, as they do in code without frame pointers, so "
                              "totals of callers are too low. Build with -fno-omit-frame-pointer (run Java with "
                              "-XX:+PreserveFramePointer), or record with --call-graph dwarf."},
    [CAUSE_DEPTH_LIMIT] = {"depth limit",
                           "These stacks reach the kernel's depth limit and lack their outer frames. Raise "
                           "kernel.perf_event_max_stack, and record with --call-graph fp,DEPTH."},
    [CAUSE_LBR_FULL] = {"lbr depth",
                        "These stacks fill the CPU's record of open calls (LBR), whose depth cannot be raised, so most "
                        "lack their outer frames. Record with --call-graph fp or --call-graph dwarf."},
    [CAUSE_DEFERRED_LOST] =
        {"deferred chains",
         "The user frames of these samples were deferred, and never came: the thread was still in the kernel when it "
         "or the recording ended, or the record was lost. Record without defer."},
    [CAUSE_LINK_UNRECORDED] = {"link register",
                               "These stacks skip the caller of a function without a frame, since the recording lacks "
                               "the link register (x30). Record with perf 5.17 or later, or with --call-graph dwarf."},
    [CAUSE_LINK_NEEDS_FILE] = {"link register",
                               "The caller of the innermost user function may be skipped or false in these stacks. "
                               "Only its binary tells whether the link register holds the caller, and the binary is "
                               "missing here or of another build. Give the binary that ran under symfs=."},
    [CAUSE_CALLER_IN_DOUBT] = {"leaf caller",
                               "The caller of the innermost user function may be skipped or false in these stacks, "
                               "since neither unwind data nor the code led to its return address. Give such code "
                               "unwind data: .cfi directives in assembly, or -fasynchronous-unwind-tables."},
    [CAUSE_OTHER_STACK] = {"memory_invalid",
                           "These stacks lack the callers that are on another stack, which perf does not copy. Go's "
                           "runtime changes stacks, and so does a signal handler with a stack of its own. Record with "
                           "-g, which follows Go's frames from one stack to the other."},
    [CAUSE_COPY_FAILED] = {"memory_invalid",
                           "The kernel copied less of these stacks than it was asked to, as it does when a page is not "
                           "in memory, so they lack their outer frames. A few are usual while a stack grows."},
    [CAUSE_COPY_AT_LIMIT] = {"memory_invalid",
                             "These stacks go on beyond the most bytes that perf can record, and lack their outer "
                             "frames. Build with -fno-omit-frame-pointer, and record with -g."},
    [CAUSE_BELOW_STACK] = {"memory_invalid",
                           "These stacks end in code that keeps the way to its caller below the stack pointer, which "
                           "perf never copies. Some of OpenSSL's assembly does so."},
    [CAUSE_JIT_CODE] =
        {"unwind_info",
         "These stacks end in code made at run time that has neither unwind data nor frame pointers. Have the runtime "
         "give it either, as python -X perf_jit and java -XX:+PreserveFramePointer do."},
    [CAUSE_UNLISTED_MAPPINGS] = {"invalid_map", UNLISTED_MAPPINGS_ADVICE},
};

/* Without frame pointers the kernel finds no caller, or follows a stray value to an address that is not code. That is
 * harmless above main. It proves nothing if the pc itself is not code, or if mappings are known to be missing. */
static bool ends_for_lack_of_frame_pointers(StackTraits traits, StackFlaws flaws, const Context *context) {
  if (!(traits & STACK_HAS_PC) || traits & (STACK_IS_ROOTED | STACK_PC_IS_NO_CODE)) return false;
  if (traits & STACK_CALLER_IS_NO_CODE) return !(traits & STACK_CALLER_IS_UNMAPPED && context->lacks_mappings);
  return !(traits & STACK_HAS_CALLER) && !(flaws & (FLAW_NO_USER_CHAIN | FLAW_DEPTH_LIMIT));
}

static Cause cause_of_end(const Model *model, uint32_t sample, StackTraits traits, StackFlaws flaws) {
  if (flaws & FLAW_DEFERRED_LOST) return CAUSE_DEFERRED_LOST;
  if (flaws & FLAW_LBR_FULL) return traits & STACK_IS_ROOTED ? CAUSE_NONE : CAUSE_LBR_FULL;
  if (!sample_sampler(model, sample)->stack_limit || sample_is_of_guest(model, sample)) return CAUSE_NONE;
  const Context *context = sample_context(model, sample);
  if (ends_for_lack_of_frame_pointers(traits, flaws, context)) return CAUSE_FRAME_POINTERS;
  bool strays = traits & STACK_CALLER_IS_NO_CODE && !context->lacks_mappings;
  if (flaws & FLAW_DEPTH_LIMIT && !strays) return CAUSE_DEPTH_LIMIT;
  return flaws & FLAW_NO_FRAME_RECORD ? CAUSE_FRAME_POINTERS : CAUSE_NONE;
}

static Cause cause_of_skip(StackFlaws flaws) {
  return flaws & FLAW_LINK_UNRECORDED   ? CAUSE_LINK_UNRECORDED
         : flaws & FLAW_LINK_NEEDS_FILE ? CAUSE_LINK_NEEDS_FILE
         : flaws & FLAW_CALLER_IN_DOUBT ? CAUSE_CALLER_IN_DOUBT
                                        : CAUSE_NONE;
}

/* Gives CAUSE_NONE if the error's usual advice holds. */
static Cause cause_of_error(UnwindError error, StackTraits traits, StackFlaws flaws, const Context *context) {
  if (error == UNWIND_UNMAPPED && context->lacks_mappings) return CAUSE_UNLISTED_MAPPINGS;
  if (error == UNWIND_NO_DATA && traits & STACK_ENDS_IN_JIT_CODE) return CAUSE_JIT_CODE;
  return flaws & FLAW_OTHER_STACK     ? CAUSE_OTHER_STACK
         : flaws & FLAW_BELOW_STACK   ? CAUSE_BELOW_STACK
         : flaws & FLAW_COPY_FAILED   ? CAUSE_COPY_FAILED
         : flaws & FLAW_COPY_AT_LIMIT ? CAUSE_COPY_AT_LIMIT
                                      : CAUSE_NONE;
}

static int report(const Model *model, const char *subject, const char *advice, int64_t samples, Findings *findings) {
  return samples ? findings_add(findings, model->strings, finding_of_share("stacks", subject, samples), "%s", advice)
                 : SQLITE_OK;
}

static int report_frameless(const Model *model, const Frameless *frameless, int64_t samples, Findings *findings) {
  if (!samples) return SQLITE_OK;
  return findings_add(
      findings, model->strings, finding_of_share("stacks", "frameless function", samples),
      "These stacks skip the caller of a function that has no frame, so that caller's total is too low. The busiest "
      "such code is in %s. Compilers give no frame to code that needs no stack, even with -fno-omit-frame-pointer. "
      "Record with --call-graph dwarf, or build with both -fno-omit-frame-pointer and -fstack-protector-all.",
      frameless->busiest);
}

int stack_health_check(const Model *model, const StackTraits *by_callsite, const Frameless *frameless,
                       Findings *findings, Job *job) {
  int64_t by_cause[CAUSE_COUNT] = {0}, by_error[UNWIND_ERROR_COUNT] = {0}, frameless_samples = 0;
  for (uint32_t i = 0; i < model->samples.count; i++) {
    TRY(job_poll_at(job, i));
    if (sample_file(model, i)->is_checked) continue;
    StackTraits traits = sample_traits(model, by_callsite, i);
    StackFlaws flaws = sample_stack_flaws(model, i);
    UnwindError error = sample_unwind_error(model, i);
    Cause cause =
        error ? cause_of_error(error, traits, flaws, sample_context(model, i)) : cause_of_end(model, i, traits, flaws);
    by_cause[cause]++;
    by_cause[cause_of_skip(flaws)]++;
    by_error[error] += cause == CAUSE_NONE;
    frameless_samples += cause != CAUSE_FRAME_POINTERS && frameless_skips_caller(frameless, model, i);
  }
  for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
    TRY(report(model, causes[cause].subject, causes[cause].advice, by_cause[cause], findings));
  for (int error = UNWOUND + 1; error < UNWIND_ERROR_COUNT; error++)
    TRY(report(model, unwind_errors[error].name, unwind_errors[error].advice, by_error[error], findings));
  return report_frameless(model, frameless, frameless_samples, findings);
}
