/* What perfsql asks of a disassembler library.
 * Users have other versions of these than the builder had, and their structs differ. So no header of theirs is
 * included: each decoder declares the little that it uses, and checks the library before it trusts it. */
#pragma once

#include "vtab/base/bytes.h"

typedef enum { INSTRUCTION_OTHER, INSTRUCTION_CALL, INSTRUCTION_JUMP } InstructionKind;

typedef struct {
  uint16_t number; /* ELF's */
  bool has_64_bits, is_big_endian, is_thumb;
} Machine;

enum { DECODED_TEXT_SIZE = 256 };

typedef struct {
  uint32_t size;
  InstructionKind kind;
  bool has_target; /* the text then stops where the target would stand */
  bool has_slot;   /* it goes to the address that is stored at `target` */
  uint64_t target;
  char text[DECODED_TEXT_SIZE];
} Decoded;

typedef struct {
  const char *variable;         /* of the environment, which may name the library's file */
  const char *const *libraries; /* ends with NULL */
  const char *advice;
  bool (*knows)(Machine machine);

  /* Leaves *state NULL if this library will not do. */
  int (*open)(void *library, Machine machine, void **state);

  /* `decoded` starts as zeros. On failure it may say how to show the bytes, and how many to skip. */
  bool (*decode)(void *state, Bytes code, uint64_t address, Decoded *decoded);
  void (*close)(void *state);
} Decoder;

extern const Decoder zydis_decoder, capstone_decoder;
