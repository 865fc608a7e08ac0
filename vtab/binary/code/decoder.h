/* The interface that perfsql needs from a disassembler library.
 *
 * A user may have another version of the library than perfsql was built with, and the structs differ between versions.
 * So its headers are not included: each decoder declares what it uses, and checks the library first. */
#pragma once

#include "vtab/base/bytes.h"

typedef enum { INSTRUCTION_OTHER, INSTRUCTION_CALL, INSTRUCTION_JUMP } InstructionKind;

typedef struct {
  uint16_t number; /* ELF's e_machine */
  bool has_64_bits, is_big_endian, is_thumb;
} Machine;

enum { DECODED_TEXT_SIZE = 256 };

typedef struct {
  uint32_t size;
  InstructionKind kind;
  bool has_target; /* the text then stops where the target would stand */
  bool has_slot;   /* an indirect call or jump, to the address that is stored at `target` */
  uint64_t target;
  char text[DECODED_TEXT_SIZE];
} Decoded;

typedef struct {
  const char *variable;         /* the environment variable that may name the library's file */
  const char *const *libraries; /* ends with NULL */
  const char *advice;
  bool (*knows)(Machine machine);

  /* Leaves *state NULL if this library is unusable. */
  int (*open)(void *library, Machine machine, void **state);

  /* `decoded` starts as zeros. On failure it may say how to show the bytes, and how many to skip. */
  bool (*decode)(void *state, Bytes code, uint64_t address, Decoded *decoded);
  void (*close)(void *state);
} Decoder;

extern const Decoder zydis_decoder, capstone_decoder;
