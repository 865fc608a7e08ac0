/* Which numbering of system calls a task uses. */
#pragma once

#include "vtab/model/model.h"

/* In the order of abi_names. */
typedef enum {
  ABI_UNKNOWN,
  ABI_X86_64,
  ABI_X86,
  ABI_X32,
  ABI_AARCH64,
  ABI_ARM,
  ABI_PPC64,
  ABI_PPC,
  ABI_S390X,
  ABI_S390,
  ABI_RISCV64,
  ABI_LOONGARCH64,
  ABI_MIPS,
  ABI_MIPS64,
  ABI_MIPS64N32,
  ABI_COUNT
} Abi;

/* As libseccomp spells them. */
extern const char *const abi_names[ABI_COUNT];

/* A kernel's numberings for its own programs and for 32-bit ones. */
typedef struct {
  Abi native, narrow;
} KernelAbis;

/* `architecture` is what uname calls the machine, and may be NULL. */
KernelAbis kernel_abis(const char *architecture);

/* Whether the mappings are those of a 32-bit program. */
bool space_is_narrow(const Model *model, uint32_t space);

/* The numbers of x32 and of the MIPS numberings lie in ranges of their own, so a call's number can correct the task's
 * Abi. */
Abi abi_of_number(Abi of_task, int64_t number);
