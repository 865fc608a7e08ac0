/* Descriptions of code, in the terms that the model shares with the readers of binaries. All text is pooled. */
#pragma once

#include "vtab/base/string_pool.h"

#define UNKNOWN_NAME "[unknown]"
#define KERNEL_NAME "[kernel.kallsyms]"
#define JIT_NAME "[jit]"
#define KERNEL_MARK "_[k]" /* ends the name of a frame of the kernel in a folded stack */
#define DELETED_MARK " (deleted)"

enum { MAX_BUILD_ID_SIZE = 20, BUILD_ID_TEXT_SIZE = 2 * MAX_BUILD_ID_SIZE + 1 };

/* Writes up to MAX_BUILD_ID_SIZE bytes of a build id as hex text. */
void build_id_to_hex(const uint8_t *id, size_t size, char hex[BUILD_ID_TEXT_SIZE]);

/* A build id as hex text, or NULL if it is all zeros. */
int build_id_intern(Strings *strings, const uint8_t *id, size_t size, const char **out);

/* Names a kernel module as perf does: /lib/modules/snd-hda.ko.xz is [snd_hda]. */
int kernel_module_name(Strings *strings, const char *path, const char **module);

/* A machine during one boot. Text is NULL and numbers are 0 where the source does not say. */
typedef struct {
  const char *name, *release;
  const char *kernel_build_id;
  const char *reference_name; /* a kernel symbol, whose recorded address shows where the kernel was placed */
  uint64_t reference_address, text_end;
  const char *kallsyms; /* the path of a list of its symbols that came with the recording */
} Host;

typedef enum { LISTED_KERNEL, LISTED_MODULE, LISTED_ELF, LISTED_DEX, LISTED_IN_MEMORY = 255 } ListKind;

typedef struct {
  uint64_t address, size;
  const char *name; /* already demangled */
} ListedSymbol;

/* A binary's symbols as listed in the recording itself. simpleperf and hiperf write such lists. */
typedef struct {
  uint32_t kind, count;
  uint64_t first_address;
  int64_t first_offset; /* of that address, in the file or for a module in memory; NO_VALUE if not stored */
  const ListedSymbol *symbols;
} SymbolList;

/* Why the file at a binary's path may not be the one that ran. Saved files hold these numbers and those of BinaryKind,
 * so neither may be reordered. */
typedef enum {
  DOUBT_NONE,
  DOUBT_OTHER_INODE, /* the file has another inode, but may be a copy */
  DOUBT_REPLACED,    /* with this doubt or DOUBT_SHARED_PATH, no file is used */
  DOUBT_SHARED_PATH,
} FileDoubt;

/* A source line of JIT code. It applies from its offset up to the offset of the next line. */
typedef struct {
  const char *file;
  uint32_t offset, line;
} JitLine;

/* What a jitdump says of a piece of code, besides its name. */
typedef struct {
  uint64_t size;
  const JitLine *lines; /* sorted by offset */
  uint32_t line_count;

  /* An .eh_frame and then its .eh_frame_hdr, written as if they lay at `size` rounded up to 8; or NULL. */
  const uint8_t *unwind_data;
  uint32_t eh_frame_size, eh_frame_hdr_size;
  uint16_t machine; /* ELF's number for it */
  bool swap;        /* the unwind data has the other byte order */
} JitDetails;

typedef enum {
  BINARY_NONE, /* unmapped addresses; or, with a path, anonymous memory that is not executable */
  BINARY_FILE,
  BINARY_VDSO,
  BINARY_JIT, /* a process's perf map, and the anonymous memory that it names */
  BINARY_KERNEL,
  BINARY_MODULE,
  BINARY_FUNCTION, /* `symbol` alone, made at run time: a BPF program, or code in a jitdump file */
} BinaryKind;

/* Anything that holds code: a file, the kernel, a module, or code made at run time. */
typedef struct {
  BinaryKind kind;
  bool is_kernel;
  bool is_named;    /* the source gave its frames their functions and lines, so no file is searched for */
  const char *path; /* as recorded, so not always UTF-8 */
  const char *printable_path, *module, *symbol;
  const char *build_id;   /* hex, or NULL if none was recorded */
  const Host *host;       /* where it ran; NULL only if `is_named` */
  const SymbolList *list; /* or NULL */
  int64_t recorded_at;    /* when the oldest file that names it was written, in Unix seconds */
  FileDoubt doubt;
  const char *found_path;    /* where the file that ran is, if `path` does not tell; or NULL */
  const JitDetails *details; /* or NULL */

  /* Of a BINARY_JIT. */
  /* The address space that the process inherited at a fork. Its perf maps name the code that this one does not. */
  uint32_t inherited_space;
  bool has_jit_dump;
} Binary;

/* A runtime's names for its code are not mangled, and may hold any character. */
static inline bool binary_is_jit(const Binary *binary) {
  return binary->kind == BINARY_JIT || binary->kind == BINARY_FUNCTION;
}

enum { PROTECTION_WRITE = 2, PROTECTION_EXECUTE = 4 };

/* Where a binary was in memory. */
typedef struct {
  uint64_t start, end;
  uint64_t offset; /* the rel_pc of `start` */
  uint32_t binary;
  uint32_t protection;    /* mmap's PROT_ bits; 0 if not recorded */
  uint64_t device, inode; /* 0 if not recorded; the device's major number is the upper half */
  bool has_runtime;       /* its code is looked up in a jitdump, then `perf_map`, then `binary` */
  uint32_t perf_map;      /* a BINARY_JIT, which may equal `binary` */
  const char *name;       /* in a process, the kernel's name for it: a path, or one like [heap]; else NULL */
} Mapping;

/* One function at an address. Text is NULL where it is not known. */
typedef struct {
  const char *name, *symbol;
  const char *unit; /* the base name of the file that was compiled, if the function is static */
  const char *file;
  uint32_t line; /* or NO_ID */
  uint32_t set;  /* the id of the innermost SourceLine at this address */
  bool inlined;  /* it was inlined into the function of the next SourceLine */
} SourceLine;

typedef ARRAY(SourceLine) SourceLines;
