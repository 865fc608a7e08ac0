/* Mends the chains of frame pointers on AArch64 and POWER. There a call leaves its return address in the link register,
 * and the kernel cannot tell whether that value is still current. AArch64's chains leave the register out, so they lack
 * the caller of a function that has no frame. POWER's always include it, so they may have a false caller. */
#pragma once

#include "vtab/binary/unwind/link_use.h"
#include "vtab/import/perf/format/sample.h"
#include "vtab/import/perf/raw_stack.h"
#include "vtab/import/perf/user_code.h"

/* How the chains of an event that follows frame pointers treat the link register. */
Linkage linkage_of_event(const Recording *recording, const RecordedEvent *event);

/* Copies the sample's link register into a stack whose `linkage` is LINKAGE_ARM. */
void link_register_take(const Attr *attr, const Sample *sample, RawStack *stack);

typedef struct {
  UserCode code;
  LinkUses uses;
  Buffer chain;
} LinkMender;

void link_mender_init(LinkMender *mender, Builder *builder, UnwindStore *binaries);

/* Gives the stack a mended chain, which is valid until the next call. Adds to *flaws. */
int link_mender_mend(LinkMender *mender, RawStack *stack, StackFlaws *flaws);

void link_mender_free(LinkMender *mender);
