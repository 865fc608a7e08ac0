/* Recognises anonymous memory that holds a copy of a file's code. Mostly a program has moved its code to huge pages at
 * the same address. V8 also copies its builtins to another address. */
#pragma once

#include "vtab/binary/jit_image.h"
#include "vtab/binary/v8_builtins.h"
#include "vtab/model/model.h"

/* Start with only `model` and `sources` set. */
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
  Mapping emptied;     /* a file's code that it has replaced with memory that is not executable yet */
  Mapping v8;          /* the file whose V8 builtins it may yet copy; or empty */
} Mover;

static inline bool mapping_is_empty(const Mapping *mapping) { return mapping->start >= mapping->end; }

static inline Mapping mapping_between(Mapping mapping, uint64_t start, uint64_t end) {
  mapping.offset += start - mapping.start;
  mapping.start = start;
  mapping.end = end;
  return mapping;
}

/* These two take the process's `space`. They set *code to the part of a file that the memory holds, or leave it
 * empty. */

/* Call this before anonymous memory is mapped. */
int moved_code_find(MovedCode *moved, Mover *mover, uint32_t space, const Mapping *memory, bool is_data, Mapping *code);

/* Call this after a file's code has been mapped at `start`. If a process moved its code before the recording, perf
 * lists the anonymous memory between the two remaining pieces of the file. */
int moved_code_note_file(MovedCode *moved, Mover *mover, uint32_t space, uint64_t start, bool was_there, Mapping *code);

void moved_code_free(MovedCode *moved);
