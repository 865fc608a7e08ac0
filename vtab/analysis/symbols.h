/* Gives each frame its function: the one that its source named, or else the one in its binary's symbols. */
#pragma once

#include "vtab/binary/kernel_lookahead.h"
#include "vtab/model/model.h"

/* The first function is the unresolved one of the module [unknown]. It also stands for samples without a stack. */
enum { NO_FUNCTION = 0 };

typedef struct {
  Functions functions;
  uint32_t *function_of_frame;
  uint32_t *function_of_given; /* for each of the model's own */
  BinaryStatus *statuses;      /* for each binary */
  FileNotes notes;
} Symbols;

/* The sources' `notes` are left out, and `lookahead` may be NULL. */
int symbols_build(Symbols *symbols, const Model *model, SymbolSources sources, KernelLookahead *lookahead);
void symbols_free(Symbols *symbols);

/* `frames` holds the ids of all frames in the binary. The visitor may overwrite it. Named binaries are passed over. */
typedef int FrameVisitor(void *context, uint32_t binary, Keyed *frames, uint32_t count);
int frames_visit_by_binary(const Model *model, FrameVisitor *visit, void *context, Job *job);

static inline const char *function_name(const Function *function) {
  return function->name ? function->name : UNKNOWN_NAME;
}
