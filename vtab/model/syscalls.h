/* System calls that a saved file gives ready-made, so that they need not be paired from samples. */
#pragma once

#include "vtab/base/chunked.h"

/* Text is NULL and numbers are NO_VALUE where they are not known. */
typedef struct {
  int64_t number, ret;
  const char *name, *error, *args;
  uint32_t enter, exit; /* samples; one may be NO_ID */
} GivenSyscall;

typedef CHUNKED(GivenSyscall) GivenSyscalls;
