/* What the link register holds at an instruction of an AArch64 or POWER program, worked out once for each. */
#pragma once

#include "vtab/binary/unwind/unwind_file.h"

typedef enum {
  LINK_IS_STALE,            /* the return address is in the function's frame, or there is none */
  LINK_IS_STALE_AND_ALONE,  /* AArch64: and the frame pointer does not lead to it */
  LINK_IS_STALE_FRAME_GONE, /* POWER: and the frame has been taken down */
  LINK_IS_CALLER,
  LINK_IS_CALLER_FRAME_MADE, /* POWER: and the place for it in the frame is not filled */
  LINK_WAS_CALLER,           /* AArch64: by the unwind data, but the code has saved it since */
  LINK_SEEMS_CALLER,         /* AArch64: by the code alone */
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
