#include "vtab/analysis/memory/data_symbols.h"

#include "vtab/analysis/memory/accesses.h"

static int find_variable(AddressNames *names, const Model *model, const SymbolSources *sources, uint32_t sample,
                         const char **variable) {
  *variable = NULL;
  if (sample_has_data_names(model, sample)) {
    *variable = *chunked_at(&model->samples.data_symbol, sample);
    return SQLITE_OK;
  }
  const uint64_t *address = sample_data_address(model, sample);
  AddressName found = {0};
  if (address) TRY(address_name_find(names, model, sources, sample, *address, &found));
  if (found.is_variable) *variable = found.name;
  return SQLITE_OK;
}

static int name_samples(DataSymbols *symbols, AddressNames *names, const Model *model, const SymbolSources *sources) {
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    const char *variable;
    TRY(job_poll_at(sources->job, sample));
    TRY(find_variable(names, model, sources, sample, &variable));
    if (!variable) continue;
    TRY(chunked_extend(symbols, sample + 1, 0));
    *chunked_at(symbols, sample) = variable;
  }
  return SQLITE_OK;
}

/* The notes about files are dropped, since the search for functions already reports them. */
int data_symbols_build(DataSymbols *symbols, AddressNames *names, const Model *model, SymbolSources sources) {
  if (!model_has_field(model, FIELD_ADDR)) return SQLITE_OK;
  FileNotes notes = {0};
  sources.notes = &notes;
  int rc = name_samples(symbols, names, model, &sources);
  file_notes_free(&notes);
  return rc;
}
