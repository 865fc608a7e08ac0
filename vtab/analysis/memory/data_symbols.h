/* The variable at each sample's data address. */
#pragma once

#include "vtab/analysis/address_names.h"

/* By sample, up to the last that has one. Zero-initialise to start empty. */
typedef CHUNKED(const char *) DataSymbols;

int data_symbols_build(DataSymbols *symbols, AddressNames *names, const Model *model, SymbolSources sources);

/* NULL if no variable is known to lie there. */
static inline const char *data_symbol_of(const DataSymbols *symbols, uint32_t sample) {
  return sample < symbols->count ? *chunked_at(symbols, sample) : NULL;
}
