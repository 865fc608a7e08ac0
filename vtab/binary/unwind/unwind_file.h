/* What a binary can tell about its frames: its unwind data, and its code. */
#pragma once

#include "vtab/base/address_space.h"
#include "vtab/binary/unwind/unwind_store.h"

typedef struct UnwindFile UnwindFile;

/* What lies at an address and around it. */
typedef struct {
  Region region;
  const Mapping *mapping;
  const Binary *binary;
  uint64_t key_bias; /* for key_of_code */
} CodePlace;

/* What is found at an address can depend on the mapping's size, protection and offset. It must not depend on which
 * process a thread happened to see first, so only mappings that agree in all three share keys. */
static inline CodePlace code_place(Region region, const Mapping *mapping, const Binary *binary) {
  uint64_t form = hash_mix(hash_mix(mapping->end - mapping->start + mapping->protection) + mapping->offset);
  return (CodePlace){region, mapping, binary, form - mapping->start};
}

/* One thread's access to the UnwindStore. Start with only the first four members set. */
typedef struct {
  void (*locate)(void *context, uint64_t address, CodePlace *place);
  void *context;
  UnwindStore *store;
  Job *job;
  ARRAY(UnwindFile *) by_binary;
  Map reaches; /* what call_reaches has found */
} UnwindFiles;

/* An address in a binary's own terms. */
typedef struct {
  UnwindFile *file; /* NULL if nothing here describes the address */
  uint64_t address;
  bool lacks_binary; /* it is in a file that is missing here; a debug file may still describe it */
} CodeAddress;

/* A key for the code at a process's address, which is the same wherever the process has mapped the binary. */
static inline Key key_of_code(const CodePlace *place, uint64_t address) {
  return (Key){address + place->key_bias, place->mapping->binary};
}

/* False for what is not mapped, or is known not to be executable. */
bool mapping_may_run(const Mapping *mapping, const Binary *binary);

int unwind_files_find(UnwindFiles *files, const CodePlace *place, uint64_t address, CodeAddress *found);
void unwind_files_free(UnwindFiles *files);

/* Calls `visit` with the unwind data that holds at the address, if there is any. */
int code_visit_frame(CodeAddress code, int (*visit)(void *context, Dwarf_Frame *frame), void *context);

/* The bytes from the address on: enough for an instruction, unless the code ends or cannot be read. */
int code_read(CodeAddress code, Bytes *bytes);

/* ELF's e_machine for the code. */
uint16_t code_machine(CodeAddress code);

GoRole code_go_role(CodeAddress code);
bool code_is_in_plt(CodeAddress code);
bool code_is_at_entry(CodeAddress code);
