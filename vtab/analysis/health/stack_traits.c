#include "vtab/analysis/health/stack_traits.h"

#include "vtab/binary/unwind/unwind_file.h"

static bool starts_a_thread(const Function *function) {
  // clang-format off
  static const char *const roots[] = {
      "main", "_start", "_dl_start", "__libc_start_main", "__libc_start_call_main", "__libc_init", "start_thread",
      "__start_thread", "__clone", "__clone3", "clone", "clone3", "__start_context", "__startcontext", "runtime.goexit",
      "runtime.goexit.abi0", "runtime.mstart", "runtime.mstart.abi0", "runtime.rt0_go", "runtime.rt0_go.abi0", NULL};
  // clang-format on
  return function->name && text_is_one_of(function->name, roots);
}

/* Gives the traits of a stack that consists of this frame alone. */
static StackTraits traits_of_frame(const Model *model, uint32_t frame, bool is_root) {
  const Binary *binary = frame_binary(model, frame);
  if (binary->is_kernel) return binary_is_unmapped(binary) ? STACK_KERNEL_IS_UNMAPPED : 0;
  return STACK_HAS_PC | (mapping_may_run(frame_mapping(model, frame), binary) ? 0 : STACK_PC_IS_NO_CODE) |
         (binary_is_unmapped(binary) ? STACK_PC_IS_UNMAPPED : 0) | (is_root ? STACK_IS_ROOTED : 0) |
         (binary_is_jit(binary) ? STACK_ENDS_IN_JIT_CODE : 0);
}

/* Gives the traits of a stack after a frame is added below it. A new user frame turns the old pc into a caller. Each
 * CALLER bit comes right after its PC bit, so a shift does that. */
static StackTraits traits_with_frame(StackTraits parent, StackTraits frame) {
  StackTraits of_pc = frame & STACK_HAS_PC ? parent & (STACK_HAS_PC | STACK_PC_IS_NO_CODE | STACK_PC_IS_UNMAPPED) : 0;
  return (parent ^ of_pc) | of_pc << 1 | (of_pc ? frame & ~STACK_ENDS_IN_JIT_CODE : frame);
}

static int fill(const Stacks *stacks, bool *is_root, StackTraits *by_frame, StackTraits *by_callsite, Job *job) {
  const Model *model = stacks->model;
  const Symbols *symbols = stacks->symbols;
  for (uint32_t i = 0; i < symbols->functions.count; i++) is_root[i] = starts_a_thread(&symbols->functions.items[i]);
  for (uint32_t i = 0; i < model->frames.count; i++)
    by_frame[i] = traits_of_frame(model, i, is_root[symbols->function_of_frame[i]]);
  for (uint32_t i = 0; i < model->callsites.count; i++) {
    TRY(job_poll_at(job, i));
    const Callsite *callsite = &model->callsites.items[i];
    by_callsite[i] =
        traits_with_frame(callsite->parent == NO_ID ? 0 : by_callsite[callsite->parent], by_frame[callsite->frame]);
  }
  return SQLITE_OK;
}

int stack_traits_find(const Stacks *stacks, StackTraits **by_callsite, Job *job) {
  bool *is_root = items_new(stacks->symbols->functions.count, sizeof *is_root);
  StackTraits *by_frame = items_new(stacks->model->frames.count, sizeof *by_frame);
  *by_callsite = items_new(stacks->model->callsites.count, sizeof **by_callsite);
  int rc = is_root && by_frame && *by_callsite ? fill(stacks, is_root, by_frame, *by_callsite, job) : SQLITE_NOMEM;
  sqlite3_free(is_root);
  sqlite3_free(by_frame);
  return rc;
}
