/* Lists the instructions of a function that appears in a profile. */
#pragma once

#include "vtab/binary/code/decoder.h"
#include "vtab/binary/elf_search.h"

typedef struct {
  uint64_t address;
  uint64_t target;  /* of a direct call or jump */
  const char *text; /* valid UTF-8, with the target named; set even for bytes that do not decode */
  uint32_t size;
  uint8_t kind;
  bool has_target;
} CodeInstruction;

/* Identifies a function by any one of its frames. The binary may come from a saved profile. */
typedef struct {
  const Binary *binary;
  BinaryStatus status; /* what the search for its symbols found */
  const Mapping *mapping;
  uint64_t rel_pc;
  const char *symbol;  /* the function's symbol in the profile */
  uint64_t start, end; /* its bounds in the profile; both are 0 if unknown */
} FunctionPlace;

/* Addresses are those that objdump shows, or where there is no ELF file, those at which the code ran. */
typedef struct {
  uint64_t bias;       /* added to the rel_pc of a frame in this function, it gives the address */
  uint64_t start, end; /* both 0 if not known */

  /* The instructions are in order and without gaps. There are none if the code or a disassembler is missing. */
  const CodeInstruction *instructions;
  uint32_t count;
  const char *missing_library; /* what to install, if only a library was missing; or NULL */

  /* For dwarf_file_open. `files` is NULL if none is known to be the one that ran. */
  const Binary *binary;
  const ElfPair *files;
  uint64_t file_shift; /* added to an address here, it gives the address in the debug data */
} FunctionCode;

/* A reader keeps the last binary open, so ask for one binary's functions together. */
typedef struct CodeReader CodeReader;

/* NULL when out of memory. The sources must outlast it, and their job needs a Shortage. */
CodeReader *code_reader_new(const SymbolSources *sources);

/* What `code` points to is valid until the next call. Absent code is no error. */
int code_reader_read(CodeReader *reader, const FunctionPlace *place, FunctionCode *code);

void code_reader_free(CodeReader *reader);
