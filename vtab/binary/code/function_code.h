/* The instructions of a function that has frames. */
#pragma once

#include "vtab/binary/code/decoder.h"
#include "vtab/binary/elf_search.h"

typedef struct {
  uint64_t address;
  uint64_t target;  /* of a direct call or jump */
  const char *text; /* valid UTF-8, with the target named; bytes that do not decode have one too */
  uint32_t size;
  uint8_t kind;
  bool has_target;
} CodeInstruction;

/* A function, by any one of its frames. The binary may be a saved profile's. */
typedef struct {
  const Binary *binary;
  BinaryStatus status; /* what the search for its symbols found */
  const Mapping *mapping;
  uint64_t rel_pc;
  const char *symbol;  /* the function's, as the profile has them; */
  uint64_t start, end; /* both are 0 if it does not know */
} CodePlace;

/* Addresses are those that objdump shows, or where there is no ELF file, those at which the code ran. */
typedef struct {
  uint64_t bias;       /* from the rel_pc of any frame of this function in this binary to its address */
  uint64_t start, end; /* both 0 if not known */

  /* In order and without gaps; none without the code or a disassembler. */
  const CodeInstruction *instructions;
  uint32_t count;
  const char *missing_library; /* a sentence that says what to install, if only that kept them back; or NULL */

  /* For dwarf_file_open. `files` is NULL if none is known to be the one that ran. */
  const Binary *binary;
  const ElfPair *files;
  uint64_t file_shift; /* from an address here to the one in their debug data */
} FunctionCode;

/* Keeps the last binary open, so ask for a binary's functions one after another. */
typedef struct CodeReader CodeReader;

/* NULL when out of memory. The sources must outlast it, and their job needs a Shortage. */
CodeReader *code_reader_new(const SymbolSources *sources);

/* What `code` points to is valid until the next call. Absent code is no error. */
int code_reader_read(CodeReader *reader, const CodePlace *place, FunctionCode *code);

void code_reader_free(CodeReader *reader);
