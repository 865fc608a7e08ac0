/* Learns about a frame by following its function's instructions, where unwind data is absent or says too little. */
#pragma once

#include "vtab/binary/unwind/instruction.h"
#include "vtab/binary/unwind/unwind_file.h"

/* A value in terms of the registers where the trace began: base + offset, or the word that was stored there. */
typedef struct {
  enum { TRACED_UNKNOWN, TRACED_SUM, TRACED_WORD } kind;
  FrameRegister base;
  int64_t offset;
} Traced;

typedef struct {
  Traced values[REG_OTHER];
} TracedRegisters;

/* The registers once the function has returned, all unknown if no way to a return was found. `follows_call` says that
 * the address is a return address. */
int trace_to_return(CodeAddress from, bool follows_call, TracedRegisters *registers);

typedef enum { LINK_UNTRACED, LINK_LIVE, LINK_DEAD } LinkFate;

/* On AArch64: LINK_LIVE if the link register holds the return address, and the frame pointer is still the caller's or
 * is so again. */
int trace_link_register(CodeAddress from, LinkFate *fate);

typedef enum { CALL_UNREADABLE, CALL_NONE, CALL_DIRECT, CALL_INDIRECT } CallKind;

typedef struct {
  CallKind kind;
  CodeAddress site, target; /* the first has no file outside code; the second is only of a direct call */
} Call;

/* The call whose last byte is at the address. */
int call_ending_at(CodeAddress last_byte, Call *call);

/* The call that would return to this address of the process. */
int call_before(UnwindFiles *files, uint64_t return_address, Call *call);

typedef enum { UNREACHED, REACHED, REACHED_WITHOUT_FRAME } Reach;

/* Whether a direct call comes before the return address, and its target leads to `address`. Both are the process's. */
int call_reaches(UnwindFiles *files, uint64_t return_address, uint64_t address, Reach *reach);
