#include "vtab/model/branches.h"

const char *branch_type_name(uint8_t type) {
  static const char *const names[] = {NULL,     "COND",    "UNCOND", "IND",        "CALL",       "IND_CALL",
                                      "RET",    "SYSCALL", "SYSRET", "COND_CALL",  "COND_RET",   "ERET",
                                      "IRQ",    "SERROR",  "NO_TX",  "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
                                      "ARCH_1", "ARCH_2",  "ARCH_3", "ARCH_4",     "ARCH_5"};
  return type < COUNT_OF(names) ? names[type] : NULL;
}
