#include "vtab/binary/code/kcore.h"

#include "vtab/base/file.h"

static bool is_of_recorded_boot(const Kallsyms *names, const Host *host) {
  const KernelList *list = kallsyms_list(names, NULL);
  return list && (!host->reference_address ||
                  kallsyms_address_of(names, list, host->reference_name) == host->reference_address);
}

int kcore_open(Kcore *kcore, const SymbolSources *sources, const Host *host) {
  if (kcore->host == host) return SQLITE_OK;
  kcore_close(kcore);
  kcore->host = host;
  if (!host->kallsyms) return SQLITE_OK;
  char *path = sqlite3_mprintf("%.*skcore", (int)(path_base_name(host->kallsyms) - host->kallsyms), host->kallsyms);
  if (!path) return SQLITE_NOMEM;
  bool is_open = elf_file_open(&kcore->file, path, &(Problem){0}, sources->job);
  sqlite3_free(path);
  if (!is_open) return SQLITE_OK;
  SymbolSources without_option = *sources; /* the user's list may be from another boot */
  without_option.kallsyms = NULL;
  TRY(kallsyms_load(&kcore->names, &without_option, host, sources->job));
  if (!is_of_recorded_boot(&kcore->names, host)) elf_file_close(&kcore->file);
  return SQLITE_OK;
}

/* One module's last symbol may seem to reach over another module, so the nearest wins. */
int kcore_find(Kcore *kcore, uint64_t address, Symbol *found) {
  *found = (Symbol){0};
  for (uint32_t i = 0; i < kcore->names.lists.count; i++) {
    Symbol *symbol;
    TRY(kallsyms_find(&kcore->names, &kcore->names.lists.items[i], address, &symbol));
    if (symbol && symbol->start >= found->start) *found = *symbol;
  }
  return SQLITE_OK;
}

void kcore_close(Kcore *kcore) {
  elf_file_close(&kcore->file);
  kallsyms_free(&kcore->names);
  kcore->host = NULL;
}
