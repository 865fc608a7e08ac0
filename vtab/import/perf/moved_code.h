/* Recognises anonymous memory that holds a copy of a file's code: mostly huge pages at the code's own address. */
#pragma once

#include "vtab/binary/jit_image.h"
#include "vtab/binary/v8_builtins.h"
#include "vtab/model/model.h"

/* Start with only the first two set. */
typedef struct {
  const Model *model;
  const SymbolSources *sources;
  FileParts parts;
  ARRAY(V8Builtins) builtins;
  Map builtins_by_binary;
} MovedCode;

/* What a process has done since its last exec. Zero-initialise. */
typedef struct {
  const char *program; /* the path of the first code that it mapped */
  Mapping emptied;     /* of a file's code, over which it has mapped memory that cannot run yet */
  Mapping v8;          /* of the file whose builtins it may yet copy, or empty */
} Mover;

static inline bool mapping_is_empty(const Mapping *mapping) { return mapping->start >= mapping->end; }

static inline Mapping mapping_between(Mapping mapping, uint64_t start, uint64_t end) {
  mapping.offset += start - mapping.start;
  mapping.start = start;
  mapping.end = end;
  return mapping;
}

/* These take the process's `space`, and set *code to the part of a file that the memory holds, or leave it empty. */

/* For memory that is about to be mapped. */
int moved_code_find(MovedCode *moved, Mover *mover, uint32_t space, const Mapping *memory, bool is_data, Mapping *code);

/* For a file's code that has just been mapped at `start`. In a process that moved code before the recording, the memory
 * is listed between what is left of it. */
int moved_code_note_file(MovedCode *moved, Mover *mover, uint32_t space, uint64_t start, bool was_there, Mapping *code);

void moved_code_free(MovedCode *moved);
