/* Finds where a function lies, its bytes, and the names of what it refers to. */
#pragma once

#include "vtab/binary/code/dumped_code.h"
#include "vtab/binary/code/elf_code.h"
#include "vtab/binary/code/function_code.h"
#include "vtab/binary/code/kcore.h"
#include "vtab/binary/resolver.h"

/* A larger function is taken to have no code. */
enum { LARGEST_FUNCTION = 16 << 20 };

typedef enum { CODE_NOWHERE, CODE_IN_FILE, CODE_IN_KCORE, CODE_IN_DUMP } CodeOrigin;

/* Start with only `sources` set, and do not move it. */
typedef struct {
  const SymbolSources *sources;
  Kcore kcore;
  DumpedCode dump;

  /* Of the open binary. */
  const Binary *given;
  Binary binary; /* a copy of `given`, with what a saved profile lacks filled in */
  Host host;
  BinaryStatus status;
  Resolver resolver;
  Relocations relocations;
  bool has_relocations;

  /* Of the function that was found last. */
  CodeOrigin origin;
  Bytes bytes;
  Machine machine;
} CodeFinder;

/* Fills in all of `code` but the instructions. */
int code_finder_find(CodeFinder *finder, const FunctionPlace *place, FunctionCode *code);

/* The function at an address to which the last function found refers. Its name is NULL if there is none. */
int code_finder_name(CodeFinder *finder, uint64_t address, Symbol *found);

/* Like relocations_find, in the file of the last function found. */
int code_finder_relocation(CodeFinder *finder, uint64_t address, const char **name);

void code_finder_free(CodeFinder *finder);
