/* Looks each frame up in its perf map or binary, on several threads. It hands out no ids: symbols.h does that. */
#pragma once

#include "vtab/analysis/binary_visits.h"
#include "vtab/binary/kernel_lookahead.h"

typedef struct {
  Visits visits;                /* a frame's key is its place in what the visit's thread found, or NO_ID */
  Functions found[MAX_THREADS]; /* one without a symbol stands for a binary's unresolved frames */
  IdArray kernel_visits;
  BinaryStatus *statuses; /* for each binary */
  bool is_kernel_put_off;
} SymbolSearch;

/* The sources' `notes` are left out, and `lookahead` may be NULL. With `may_put_off_kernel`, the kernel and its modules
 * get no names if those would take a read of /proc/kallsyms. */
int symbol_search_run(SymbolSearch *search, const Model *model, SymbolSources sources, KernelLookahead *lookahead,
                      bool may_put_off_kernel);

/* Finds the names that were put off, if anything. After a failure it may be called again. */
int symbol_search_finish(SymbolSearch *search, const Model *model, SymbolSources sources);

void symbol_search_free(SymbolSearch *search);
