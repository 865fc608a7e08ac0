#include "vtab/symbols/kernel_lookahead.h"

static int read_symbols(void *context, Job *job) {
  KernelLookahead *lookahead = context;
  return kallsyms_load(&lookahead->kallsyms, &lookahead->sources, &lookahead->kernel, job);
}

void kernel_lookahead_start(KernelLookahead *lookahead, const SymbolSources *sources, const Binary *kernel) {
  if (lookahead->worker.is_running) return;
  lookahead->sources = *sources;
  lookahead->kernel = *kernel;
  worker_start(&lookahead->worker, read_symbols, lookahead);
}

bool kernel_lookahead_take(KernelLookahead *lookahead, const Binary *kernel, Kallsyms *kallsyms) {
  const Binary *read = &lookahead->kernel;
  if (!lookahead->worker.is_running || worker_finish(&lookahead->worker)) return false;
  if (!kernel || kernel->build_id != read->build_id || kernel->text_end != read->text_end ||
      kernel->reference.name != read->reference.name || kernel->reference.address != read->reference.address)
    return false;
  *kallsyms = lookahead->kallsyms;
  lookahead->kallsyms = (Kallsyms){0};
  return true;
}

void kernel_lookahead_free(KernelLookahead *lookahead) {
  worker_cancel(&lookahead->worker);
  worker_finish(&lookahead->worker);
  kallsyms_free(&lookahead->kallsyms);
}
