/* The macros that are written in C, such as _for_each! and _paste!. */
#pragma once

#include "ext/perfetto/macro_call.h"

typedef struct {
  const char *name;
  int (*replace)(MacroCall *call);
  uint32_t arity;
  bool takes_one_more; /* whether an optional argument may follow the required ones */
} BuiltInMacro;

/* Gives NULL if no built-in macro has this name. */
const BuiltInMacro *built_in_macro(const char *name, size_t size);
