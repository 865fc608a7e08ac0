/* Reads the kernel's symbols on a second thread while the samples are loaded. The kernel takes about as long to print
 * them as a million samples take to read. */
#pragma once

#include "vtab/base/worker.h"
#include "vtab/binary/kallsyms.h"

/* Zero-initialise. */
typedef struct {
  Worker worker;
  SymbolSources sources;
  Host host;
  Kallsyms kallsyms;
} KernelLookahead;

void kernel_lookahead_start(KernelLookahead *lookahead, const SymbolSources *sources, const Host *host);

/* Hands over the symbols. Returns false if the reading was not started, failed, or was for another kernel. The caller
 * then reads them itself, and so gets any error. */
bool kernel_lookahead_take(KernelLookahead *lookahead, const Host *host, Kallsyms *kallsyms);

void kernel_lookahead_free(KernelLookahead *lookahead);
