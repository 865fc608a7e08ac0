#include "vtab/analysis/kernel_names.h"

#include "vtab/base/shortage.h"

const Kernel *kernel_names_of(const KernelNames *names, const Host *host) {
  uint32_t id = map_get(&names->by_host, key_of_pointer(host));
  return id == NO_ID ? NULL : &names->list.items[id];
}

static int find_kallsyms(const KernelNames *names, const SymbolSources *sources, Kernel *kernel) {
  for (uint32_t i = 0; i < names->list.count; i++) {
    const Kernel *other = &names->list.items[i];
    if (!other->owns_kallsyms || !kallsyms_are_alike(sources, other->host, kernel->host)) continue;
    kernel->kallsyms = other->kallsyms;
    return SQLITE_OK;
  }
  if (!(kernel->kallsyms = items_new_filled(1, sizeof(Kallsyms), 0))) return SQLITE_NOMEM;
  kernel->owns_kallsyms = kernel->kallsyms->keeps_data = true;
  TRY(kallsyms_load(kernel->kallsyms, sources, kernel->host, sources->job));
  return shortage_was_met(sources->job) ? SQLITE_ERROR : SQLITE_OK;
}

static bool is_unmoved(const Kernel *kernel, const KernelList *module, const Mapping *mapping) {
  uint64_t first = kallsyms_address_of(kernel->kallsyms, module, NULL);
  return !kernel->shift && first >= mapping->start && first < mapping->end;
}

static int place(Kernel *kernel, const Model *model, Job *job) {
  const Host *host = kernel->host;
  const KernelList *own = kallsyms_list(kernel->kallsyms, NULL);
  uint64_t reference =
      own && host->reference_address ? kallsyms_address_of(kernel->kallsyms, own, host->reference_name) : 0;
  if (reference) kernel->shift = reference - host->reference_address;
  for (uint32_t i = 0; i < model->mappings.count; i++) {
    TRY(job_poll_at(job, i));
    const Mapping *mapping = &model->mappings.items[i];
    const Binary *binary = &model->binaries.items[mapping->binary];
    if (binary->kind != BINARY_MODULE || binary->host != host) continue;
    const KernelList *module = kallsyms_list(kernel->kallsyms, binary->module);
    if (module && is_unmoved(kernel, module, mapping)) TRY(array_push(&kernel->unmoved, module));
  }
  return SQLITE_OK;
}

static void kernel_free(Kernel *kernel) {
  array_free(&kernel->unmoved);
  if (!kernel->owns_kallsyms) return;
  kallsyms_free(kernel->kallsyms);
  sqlite3_free(kernel->kallsyms);
}

int kernel_names_read(KernelNames *names, const Model *model, const SymbolSources *sources, const Host *host) {
  Kernel kernel = {host};
  int rc = find_kallsyms(names, sources, &kernel);
  if (!rc) rc = place(&kernel, model, sources->job);
  if (!rc) rc = array_push(&names->list, kernel);
  if (rc) kernel_free(&kernel);
  return rc ? rc : map_put(&names->by_host, key_of_pointer(host), names->list.count - 1);
}

/* A module's variables may lie apart from its code, and between the parts of other modules. */
static Cover find_in_unmoved(const Kernel *kernel, uint64_t address) {
  Cover nearest = {0};
  for (uint32_t i = 0; i < kernel->unmoved.count; i++) {
    Cover cover = kallsyms_cover(kernel->kallsyms, kernel->unmoved.items[i], address);
    if (cover.name && (!nearest.name || cover.offset < nearest.offset)) nearest = cover;
  }
  return nearest;
}

bool kernel_find(const Kernel *kernel, const Mapping *mapping, const Binary *binary, uint64_t address, Cover *cover) {
  bool is_module = binary->kind == BINARY_MODULE;
  const KernelList *list = mapping ? kallsyms_list(kernel->kallsyms, is_module ? binary->module : NULL) : NULL;
  if (list && !is_module) *cover = kallsyms_cover(kernel->kallsyms, list, address + kernel->shift);
  if (!cover->name) *cover = find_in_unmoved(kernel, address);
  if (!cover->name && list && is_module && !is_unmoved(kernel, list, mapping)) {
    /* The list is from another boot. Only code keeps its distance from the module's first function, so variables are
     * not trusted. */
    uint64_t first = kallsyms_address_of(kernel->kallsyms, list, NULL);
    uint64_t start = first >= mapping->start && first < mapping->end ? mapping->start : first;
    Cover moved = kallsyms_cover(kernel->kallsyms, list, address - mapping->start + start);
    if (!moved.is_variable) *cover = moved;
  }
  return list || cover->name;
}

void kernel_names_free(KernelNames *names) {
  for (uint32_t i = 0; i < names->list.count; i++) kernel_free(&names->list.items[i]);
  array_free(&names->list);
  map_free(&names->by_host);
}
