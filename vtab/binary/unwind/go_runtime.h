/* Go's unwind data does not say where a stack starts, or that a function has moved to another stack. The runtime's
 * functions that do so are known by their names. */
#pragma once

#include "vtab/binary/elf_search.h"

typedef enum {
  GO_NOT, /* the binary has no Go in it */
  GO_ORDINARY,
  GO_ROOT,         /* the first function of a stack */
  GO_CLONE,        /* the first function of a new thread, once it has made a call */
  GO_THREAD_START, /* a thread's first function with a frame; the frame pointer that it saves is the parent's */
  GO_SCHEDULER,    /* it leaves its goroutine for good, and what it calls starts a stack */
  GO_STACK_SWITCH, /* it runs something on the thread's own stack, for a goroutine */
  GO_PREEMPTION,   /* a signal handler made it look as if the interrupted instruction had called it */
} GoRole;

typedef struct {
  uint64_t start, end;
  GoRole role;
} GoSpecialFunction;

/* Zero-initialise. */
typedef struct {
  bool is_go;
  ARRAY(GoSpecialFunction) functions;
} GoRuntime;

int go_runtime_read(const SymbolSources *sources, const ElfPair *pair, GoRuntime *runtime);
GoRole go_runtime_role(const GoRuntime *runtime, uint64_t address);
void go_runtime_free(GoRuntime *runtime);
