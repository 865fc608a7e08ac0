#include "vtab/analysis/health/unmapped_health.h"

typedef enum {
  CAUSE_STRAY,
  CAUSE_UNRECORDED,
  CAUSE_UNRECORDED_OR_STRAY,
  CAUSE_NO_ADDRESS,
  CAUSE_UNLISTED,
  CAUSE_KERNEL,
  CAUSE_OTHER_MODE,
  CAUSE_GUEST,
  CAUSE_HYPERVISOR,
  CAUSE_COUNT,
} Cause;

static const char *advice_for(Cause cause) {
  switch (cause) {
    case CAUSE_UNRECORDED:
      return "No recorded mapping holds these addresses. A few are usual during exec and exit. Many mean that the code "
             "was moved with mremap, that perf could not read the maps of a running process, or that records were "
             "lost.";
    case CAUSE_UNRECORDED_OR_STRAY:
      return "No recorded mapping holds the addresses of these callers. Either the recorder's own unwinding went "
             "astray, or their mappings were not recorded.";
    case CAUSE_NO_ADDRESS:
      return "These samples have 0 for their address: the CPU gave none, or the kernel withheld it. A few are usual "
             "with precise events.";
    case CAUSE_UNLISTED:
      return UNLISTED_MAPPINGS_ADVICE;
    case CAUSE_KERNEL:
      return "No recorded mapping holds these kernel addresses. They may be in a module that perf could not see or "
             "that was loaded later, or in code that the kernel made at run time, such as BPF programs and "
             "trampolines.";
    case CAUSE_OTHER_MODE:
      return "These samples have a user's address and the kernel's mode, or the reverse: the CPU changed its mode "
             "between the event and the interrupt. A few are usual with precise events.";
    case CAUSE_GUEST:
      return "These samples were taken in a virtual machine, whose code perfsql does not name. Record inside the "
             "guest, or leave it out with the event modifier :H.";
    case CAUSE_HYPERVISOR:
      return "These samples were taken in the hypervisor, whose code no recording describes. The event modifier :uk "
             "leaves it out.";
    default:
      return problem_advice(PROBLEM_UNMAPPED);
  }
}

static bool is_of_other_mode(const Model *model, uint32_t sample, uint32_t frame) {
  uint64_t address = frame_address(model, frame);
  if (!frame_binary(model, frame)->is_kernel) return address >> 63;
  return model_find(model, sample_context(model, sample), MODE_USER, address).mapping != NO_ID;
}

/* A sample counts under one cause only: the one nearest to its innermost frame. */
static Cause cause_of(const Model *model, uint32_t sample, StackTraits traits) {
  if (sample_is_of_guest(model, sample)) return CAUSE_GUEST;
  if (sample_mode(model, sample) == MODE_HYPERVISOR) return CAUSE_HYPERVISOR;
  uint32_t leaf = model->callsites.items[sample_callsite(model, sample)].frame;
  if (binary_is_unmapped(frame_binary(model, leaf))) {
    if (!frame_address(model, leaf)) return CAUSE_NO_ADDRESS;
    if (is_of_other_mode(model, sample, leaf)) return CAUSE_OTHER_MODE;
  }
  if (traits & STACK_KERNEL_IS_UNMAPPED) return CAUSE_KERNEL;
  if (sample_context(model, sample)->lacks_mappings) return CAUSE_UNLISTED;
  if (traits & STACK_PC_IS_UNMAPPED) return CAUSE_UNRECORDED;
  return sample_sampler(model, sample)->stack_limit ? CAUSE_STRAY : CAUSE_UNRECORDED_OR_STRAY;
}

int unmapped_health_check(const Model *model, const StackTraits *by_callsite, Findings *findings, Job *job) {
  int64_t counts[CAUSE_COUNT] = {0};
  for (uint32_t i = 0; i < model->samples.count; i++) {
    TRY(job_poll_at(job, i));
    StackTraits traits = sample_traits(model, by_callsite, i);
    if (traits & (STACK_PC_IS_UNMAPPED | STACK_CALLER_IS_UNMAPPED | STACK_KERNEL_IS_UNMAPPED) &&
        !sample_file(model, i)->is_checked)
      counts[cause_of(model, i, traits)]++;
  }
  for (int cause = 0; cause < CAUSE_COUNT; cause++) {
    if (counts[cause])
      TRY(findings_add(findings, model->strings, finding_of_share("symbols", UNKNOWN_NAME, counts[cause]), "%s",
                       advice_for(cause)));
  }
  return SQLITE_OK;
}
