/* Finds the busy x86-64 functions that run without a frame of their own. In such a function the frame pointer is still
 * the caller's, so a stack that the kernel made by following frame pointers skips that caller. */
#pragma once

#include "vtab/analysis/symbols.h"

typedef struct {
  bool *by_frame;      /* whether the address lies in such a function, and has no frame there */
  const char *busiest; /* the name of the function with the most such samples, or its module's; NULL if there is none */
} Frameless;

/* The caller frees `frameless` whatever happens. */
int frameless_build(Frameless *frameless, const Model *model, const Symbols *symbols, SymbolSources sources);
void frameless_free(Frameless *frameless);

bool frameless_skips_caller(const Frameless *frameless, const Model *model, uint32_t sample);
