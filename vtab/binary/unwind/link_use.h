/* On AArch64 and POWER a call puts its return address in the link register, so a stack that was walked by frame
 * pointers may lack the innermost caller. This works out, once for each instruction, whether the register holds that
 * caller. */
#pragma once

#include "vtab/binary/unwind/unwind_file.h"

typedef enum {
  LINK_IS_STALE,            /* the return address is in the function's frame, or there is none */
  LINK_IS_STALE_AND_ALONE,  /* AArch64: stale, and the frame pointer does not lead to the return address */
  LINK_IS_STALE_FRAME_GONE, /* POWER: stale, and the function's frame has been taken down */
  LINK_IS_CALLER,
  LINK_IS_CALLER_FRAME_MADE, /* POWER: the caller, and the frame is made but its slot for the address is unfilled */
  LINK_WAS_CALLER,           /* AArch64: the caller by the unwind data, but the code has saved it since */
  LINK_SEEMS_CALLER,         /* AArch64: the caller, judged by the code alone */
  LINK_NEEDS_FILE,
  LINK_IN_JIT_CODE,
  LINK_IS_UNKNOWN,
} LinkUse;

/* Start with only `files` set up. */
typedef struct {
  UnwindFiles files;
  Map by_address;
} LinkUses;

int link_use_on_arm(LinkUses *uses, uint64_t pc, LinkUse *use);
int link_use_on_power(LinkUses *uses, uint64_t pc, LinkUse *use);
void link_uses_free(LinkUses *uses);
