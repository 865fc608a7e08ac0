#include "vtab/base/thread_stack.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { AMPLE_ROOM = 768 << 10, GUARD_SIZE = 256 << 10 };

static void find_bounds(ThreadStack *stack) {
  pthread_attr_t attributes;
  void *low;
  if (pthread_getattr_np(stack->thread, &attributes)) return;
  if (!pthread_attr_getstack(&attributes, &low, &stack->size)) stack->low = (uintptr_t)low;
  pthread_attr_destroy(&attributes);
}

size_t thread_stack_room(ThreadStack *stack) {
  ThreadStack current = {pthread_self()};
  pthread_getcpuclockid(current.thread, &current.clock);
  if (!stack->size || !pthread_equal(stack->thread, current.thread) || stack->clock != current.clock) {
    find_bounds(&current);
    *stack = current;
  }
  size_t room = (uintptr_t)__builtin_frame_address(0) - stack->low;
  return room < stack->size ? room : SIZE_MAX;
}

typedef struct {
  int (*work)(void *context);
  void *context;
  int rc;
  ucontext_t caller, callee;
} StackCall;

/* makecontext passes only ints, so the pointer comes in halves. */
static void run_call(unsigned high, unsigned low) {
  StackCall *call = (StackCall *)(uintptr_t)((uint64_t)high << 32 | low);  // NOLINT(performance-no-int-to-ptr)
  call->rc = call->work(call->context);
}

static void run_on(StackCall *call, void *stack) {
  if (mprotect(stack, GUARD_SIZE, PROT_NONE) || getcontext(&call->callee)) return;
  uint64_t address = (uintptr_t)call;
  call->callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = USUAL_STACK_SIZE};
  call->callee.uc_link = &call->caller;
  makecontext(&call->callee, (void (*)(void))run_call, 2, (unsigned)(address >> 32), (unsigned)address);
  swapcontext(&call->caller, &call->callee);
}

int thread_stack_run_with_room(int (*work)(void *context), void *context) {
  if (thread_stack_room(&(ThreadStack){0}) >= AMPLE_ROOM) return work(context);
  void *stack = mmap(NULL, USUAL_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return SQLITE_NOMEM;
  StackCall call = {work, context, SQLITE_NOMEM};
  run_on(&call, stack);
  munmap(stack, USUAL_STACK_SIZE);
  return call.rc;
}
