/* The C stack of the calling thread, which the host chose and which may be as small as 128 KiB. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "vtab/base/base.h"

/* The stack size that most programs and libraries assume. */
enum { USUAL_STACK_SIZE = 8 << 20 };

/* Zero-initialise. It remembers the last thread's bounds, since finding them can take a read of /proc. */
typedef struct {
  pthread_t thread;
  clockid_t clock; /* tells the thread from a later one with the same pthread_t */
  uintptr_t low;
  size_t size;
} ThreadStack;

/* The bytes left; SIZE_MAX if that cannot be told, as on a coroutine's stack. */
size_t thread_stack_room(ThreadStack *stack);

/* Runs `work` on this thread, switching to a new stack of the usual size if little of the thread's own is left. libdw
 * and the demanglers can use hundreds of KiB, and have no way to limit that. */
int thread_stack_run_with_room(int (*work)(void *context), void *context);
