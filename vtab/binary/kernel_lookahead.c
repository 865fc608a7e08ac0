#include "vtab/binary/kernel_lookahead.h"

#include "vtab/base/shortage.h"

static int read_symbols(void *context, Job *job) {
  KernelLookahead *lookahead = context;
  Shortage shortage = {0};
  job->shortage = &shortage;
  int rc = shortage_settle(job, kallsyms_load(&lookahead->kallsyms, &lookahead->sources, &lookahead->host, job));
  job->shortage = NULL;
  return rc;
}

void kernel_lookahead_start(KernelLookahead *lookahead, const SymbolSources *sources, const Host *host) {
  if (lookahead->worker.is_running) return;
  lookahead->sources = *sources;
  lookahead->host = *host;
  worker_start(&lookahead->worker, read_symbols, lookahead);
}

bool kernel_lookahead_take(KernelLookahead *lookahead, const Host *host, Kallsyms *kallsyms) {
  if (!lookahead->worker.is_running || !kallsyms_are_alike(&lookahead->sources, &lookahead->host, host)) return false;
  if (worker_finish(&lookahead->worker)) return false;
  *kallsyms = lookahead->kallsyms;
  lookahead->kallsyms = (Kallsyms){0};
  return true;
}

void kernel_lookahead_free(KernelLookahead *lookahead) {
  worker_cancel(&lookahead->worker);
  worker_finish(&lookahead->worker);
  kallsyms_free(&lookahead->kallsyms);
}
