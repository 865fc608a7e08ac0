#include "vtab/analysis/syscall/abi.h"

enum { X32_BIT = 0x40000000, FIRST_OF_MIPS64 = 5000, FIRST_OF_MIPS64N32 = 6000 };

/* A program's vdso or loader is within this many regions of the top of its address space. */
enum { MOST_REGIONS = 64 };

const char *const abi_names[ABI_COUNT] = {NULL,      "x86_64",      "x86",  "x32",    "aarch64",
                                          "arm",     "ppc64",       "ppc",  "s390x",  "s390",
                                          "riscv64", "loongarch64", "mips", "mips64", "mips64n32"};

KernelAbis kernel_abis(const char *architecture) {
  static const struct {
    const char *pattern;
    KernelAbis abis;
  } kernels[] = {{"x86_64", {ABI_X86_64, ABI_X86}},
                 {"i?86", {ABI_X86, ABI_X86}},
                 {"aarch64*", {ABI_AARCH64, ABI_ARM}},
                 {"arm64", {ABI_AARCH64, ABI_ARM}},
                 {"arm*", {ABI_ARM, ABI_ARM}},
                 {"ppc64*", {ABI_PPC64, ABI_PPC}},
                 {"ppc*", {ABI_PPC, ABI_PPC}},
                 {"s390x", {ABI_S390X, ABI_S390}},
                 {"s390", {ABI_S390, ABI_S390}},
                 {"riscv64", {ABI_RISCV64, ABI_UNKNOWN}},
                 {"loongarch64", {ABI_LOONGARCH64, ABI_UNKNOWN}},
                 {"mips*", {ABI_MIPS, ABI_MIPS}}};
  for (size_t i = 0; architecture && i < COUNT_OF(kernels); i++) {
    if (!sqlite3_strglob(kernels[i].pattern, architecture)) return kernels[i].abis;
  }
  return (KernelAbis){ABI_UNKNOWN, ABI_UNKNOWN};
}

/* The kernel puts the vdso and the loader near the top of what a program can address. Anonymous memory does not count,
 * since exec first builds even a 32-bit program's stack at a 64-bit address. */
bool space_is_narrow(const Model *model, uint32_t space) {
  uint64_t address = UINT64_MAX;
  for (int step = 0; step < MOST_REGIONS && address >= UINT64_C(1) << 30; step++) {
    Region region = space_find(&model->spaces, space, address);
    if (region.mapping != NO_ID) {
      BinaryKind kind = model->binaries.items[model->mappings.items[region.mapping].binary].kind;
      if (kind == BINARY_FILE || kind == BINARY_VDSO) return address <= UINT32_MAX;
    }
    if (!region.first) break;
    address = region.first - 1;
  }
  return false;
}

Abi abi_of_number(Abi of_task, int64_t number) {
  if ((of_task == ABI_X86_64 || of_task == ABI_X86) && number >= X32_BIT) return ABI_X32;
  if (of_task == ABI_MIPS && number >= FIRST_OF_MIPS64) return number < FIRST_OF_MIPS64N32 ? ABI_MIPS64 : ABI_MIPS64N32;
  return of_task;
}
