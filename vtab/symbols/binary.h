/* Something that holds code, and where it was in memory. */
#pragma once

#include "vtab/base/base.h"

#define UNKNOWN_NAME "[unknown]"
#define DELETED_MARK " (deleted)"

enum { BUILD_ID_TEXT_SIZE = 41 };

typedef enum {
  BINARY_NONE, /* stands for addresses that nothing maps */
  BINARY_FILE,
  BINARY_VDSO,
  BINARY_JIT, /* a process's anonymous memory */
  BINARY_KERNEL,
  BINARY_MODULE,
  BINARY_FUNCTION, /* `symbol` alone, made at run time: a BPF program, or code in a jitdump file */
} BinaryKind;

/* Why an address in a binary may have no name. */
typedef enum {
  PROBLEM_NO_SYMBOL,
  PROBLEM_UNMAPPED,
  PROBLEM_MISSING,
  PROBLEM_UNREADABLE,
  PROBLEM_DAMAGED,
  PROBLEM_WRONG_BUILD_ID,
  PROBLEM_STRIPPED,
  PROBLEM_NO_JIT_MAP,
  PROBLEM_KERNEL_HIDDEN,
  PROBLEM_OTHER_KERNEL,
  PROBLEM_NOT_IN_JIT_MAP,
  PROBLEM_DAMAGED_JIT_FILE,
  PROBLEM_JIT_CLOCK,
  PROBLEM_DAMAGED_DEBUG_DATA,
  PROBLEM_NO_SUPPLEMENT,
  PROBLEM_NO_SERVER,
  PROBLEM_SPLIT_DWARF,
} Problem;

typedef struct {
  BinaryKind kind;
  bool is_kernel;
  const char *path; /* as recorded, so not always UTF-8 */
  const char *printable_path, *module, *symbol;
  const char *build_id; /* hex, or NULL if none was recorded */
  struct {
    const char *name;
    uint64_t address;
  } reference;       /* for the kernel: where one symbol was, which undoes its random placement */
  uint64_t text_end; /* for the kernel */

  /* Known once its symbols have been looked for. */
  Problem problem;
  bool is_unverified;                      /* names came from a file that may have changed since */
  char found_build_id[BUILD_ID_TEXT_SIZE]; /* so that later searches take no other build */
  uint64_t dwarf_size;
} Binary;

/* A runtime's names for its code are not mangled, and may hold any character. */
static inline bool binary_is_jit(const Binary *binary) {
  return binary->kind == BINARY_JIT || binary->kind == BINARY_FUNCTION;
}

/* The last; NULL if there is none. */
const Binary *kernel_among(const Binary *binaries, uint32_t count);

typedef struct {
  uint64_t start, end;
  uint64_t offset; /* the rel_pc of `start` */
  uint32_t binary;
} Mapping;

/* The cause and the remedy, in words that follow the binary's path. */
const char *problem_advice(Problem problem);
