/* Gives each frame its function: the one that the importer named, or else the one in its binary's symbols. */
#pragma once

#include "vtab/analysis/symbol_search.h"

/* The first function is the unresolved one of the module [unknown]. It also stands for samples without a stack. */
enum { NO_FUNCTION = 0 };

typedef struct {
  Functions functions;
  uint32_t *function_of_frame;
  uint32_t *function_of_given;  /* for each function that the model was given */
  const BinaryStatus *statuses; /* for each binary; owned by the search */
  FileNotes notes;
} Symbols;

/* The search must outlast the symbols. */
int symbols_build(Symbols *symbols, const Model *model, const SymbolSearch *search, Job *job);
void symbols_free(Symbols *symbols);

static inline const char *function_name(const Function *function) {
  return function->name ? function->name : UNKNOWN_NAME;
}
