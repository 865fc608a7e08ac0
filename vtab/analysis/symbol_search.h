/* Looks each frame up in its perf map or binary, on several threads. symbols.h then gives ids to the functions
 * found. */
#pragma once

#include "vtab/analysis/binary_visits.h"
#include "vtab/binary/kernel_lookahead.h"

typedef struct {
  Visits visits;                /* a frame's key is its index in `found` for the visit's thread, or NO_ID */
  Functions found[MAX_THREADS]; /* an entry without a symbol stands for a binary's unresolved frames */
  IdArray kernel_visits;
  BinaryStatus *statuses; /* for each binary */
  bool is_kernel_put_off;
} SymbolSearch;

/* `sources.notes` is ignored, and `lookahead` may be NULL. With `may_put_off_kernel`, the kernel and its modules stay
 * unnamed if naming them would mean reading /proc/kallsyms, which is slow. */
int symbol_search_run(SymbolSearch *search, const Model *model, SymbolSources sources, KernelLookahead *lookahead,
                      bool may_put_off_kernel);

/* Finds the kernel's names, if they were put off. After a failure it may be called again. */
int symbol_search_finish(SymbolSearch *search, const Model *model, SymbolSources sources);

void symbol_search_free(SymbolSearch *search);
