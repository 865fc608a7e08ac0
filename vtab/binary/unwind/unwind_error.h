/* Why a stack ended early. The names are Perfetto's. */
#pragma once

typedef enum {
  UNWOUND,
  UNWIND_STACK_CUT,
  UNWIND_NO_FILE,
  UNWIND_NO_DATA,
  UNWIND_UNMAPPED,
  UNWIND_UNSUPPORTED,
  UNWIND_ERROR_COUNT,
} UnwindError;

typedef struct {
  const char *name, *advice;
} UnwindErrorText;

extern const UnwindErrorText unwind_errors[UNWIND_ERROR_COUNT];
