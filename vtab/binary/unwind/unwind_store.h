/* The binaries that unwinding needs, each opened once for any number of threads. */
#pragma once

#include <pthread.h>

#include "vtab/base/bytes.h"
#include "vtab/binary/dwarf_file.h"
#include "vtab/binary/unwind/go_runtime.h"

enum { MOST_STUB_SECTIONS = 6, CODE_BLOCK_SIZE = 4096 };

/* Each block overlaps the next, so that no instruction is split. */
typedef struct {
  uint64_t address;
  Bytes bytes;
} CodeBlock;

typedef struct {
  /* These never change. */
  bool has_code;
  uint16_t machine;
  uint64_t entry;
  GElf_Shdr stubs[MOST_STUB_SECTIONS];
  GoRuntime go;

  /* The rest needs the lock, since even reading through a handle of libelf or libdw may change it. */
  pthread_mutex_t lock;
  ElfPair pair;
  Elf *whole; /* a second handle on the code's file, if its .eh_frame needs one */
  Elf *with_eh_frame;
  DwarfFile debug;
  ARRAY(CodeBlock) blocks;
  Map block_by_address;
  Arena code;
} StoredFile;

/* Binaries are opened one at a time, so the strings and notes of `sources` are safe if nothing else uses them
 * meanwhile. The order of the notes depends on which thread came first. */
typedef struct {
  SymbolSources sources; /* its job is not used */
  pthread_mutex_t lock;
  ARRAY(StoredFile *) by_binary;
} UnwindStore;

void unwind_store_init(UnwindStore *store, const SymbolSources *sources);
int unwind_store_find(UnwindStore *store, const Binary *binary, uint32_t id, StoredFile **file, Job *job);
void unwind_store_free(UnwindStore *store);

/* As elf_address_of. */
bool stored_file_address_of(StoredFile *file, const Mapping *mapping, uint64_t rel_pc, uint64_t *address);

/* A reader of .eh_frame for one thread, which needs no lock and must end before the store. NULL if there is none. */
Dwarf_CFI *stored_file_open_eh_frame(StoredFile *file);

/* Leaves *block as it is if there is no code at the address. The bytes last as long as the store. */
int stored_file_read_block(StoredFile *file, uint64_t address, CodeBlock *block, const Job *job);
