#include "vtab/analysis/memory/data_source.h"

#define BIT(position) (UINT64_C(1) << (position))

/* The level has two encodings: these flags, and since Linux 4.14 a number. Hit and miss are always flags. */
#define LEVEL_HIT BIT(6)
#define LEVEL_MISS BIT(7)
#define LEVEL_L1 BIT(8)
#define LEVEL_FILL_BUFFER BIT(9)
#define LEVEL_L2 BIT(10)
#define LEVEL_L3 BIT(11)
#define LEVEL_LOCAL_RAM BIT(12)
#define LEVEL_REMOTE_RAM (BIT(13) | BIT(14))
#define LEVEL_REMOTE_CACHE (BIT(15) | BIT(16))
#define LEVEL_IO BIT(17)
#define LEVEL_UNCACHED BIT(18)
#define LEVEL_PLACES (BIT(19) - LEVEL_L1)
#define SNOOP_NONE BIT(20)
#define SNOOP_HIT BIT(21)
#define SNOOP_MISS BIT(22)
#define SNOOP_HITM BIT(23)
#define LOCK_UNKNOWN BIT(24)
#define LOCK_LOCKED BIT(25)
#define TLB_HIT BIT(27)
#define TLB_MISS BIT(28)
#define REMOTE BIT(37)
#define SNOOP_FORWARD BIT(38)
#define SNOOP_PEER BIT(39)
#define BLOCKED_BY_DATA BIT(41)
#define BLOCKED_BY_ADDRESS BIT(42)
#define HOPS (BIT(46) - BIT(43))

enum { LEVEL_NUMBER_SHIFT = 33, LEVEL_NUMBERS = 16 };

/* A list of these ends with a zeroed one. */
typedef struct {
  uint64_t flags;
  const char *name;
} Named;

static const char *first_named(const Named *list, uint64_t source) {
  while (list->name && !(source & list->flags)) list++;
  return list->name;
}

/* An operation's flag is at the position of its MemoryOp. */
MemoryOp source_op(uint64_t source) {
  for (MemoryOp op = OP_LOAD; op <= OP_EXEC; op++) {
    if (source & BIT(op)) return op;
  }
  return OP_UNKNOWN;
}

const char *source_op_name(uint64_t source) {
  static const char *const names[] = {NULL, "load", "store", "prefetch", "exec"};
  return names[source_op(source)];
}

static const char *numbered_level(uint64_t source) {
  static const char *const names[LEVEL_NUMBERS] = {NULL,       "L1",  "L2",  "L3",    "L4",  "L2 MHB", "MSC", "L0",
                                                   "uncached", "CXL", "I/O", "cache", "LFB", "RAM",    "PMEM"};
  return names[(source >> LEVEL_NUMBER_SHIFT) % LEVEL_NUMBERS];
}

static bool has_level(uint64_t source) { return source & LEVEL_PLACES || numbered_level(source); }

int source_append_level(uint64_t source, Buffer *text) {
  static const Named places[] = {{LEVEL_L1, "L1"},
                                 {LEVEL_FILL_BUFFER, "LFB"},
                                 {LEVEL_L2, "L2"},
                                 {LEVEL_L3, "L3"},
                                 {LEVEL_LOCAL_RAM | LEVEL_REMOTE_RAM, "RAM"},
                                 {LEVEL_REMOTE_CACHE, "cache"},
                                 {LEVEL_IO, "I/O"},
                                 {LEVEL_UNCACHED, "uncached"},
                                 {0}};
  const char *numbered = numbered_level(source), *separator = "";
  if (numbered) return buffer_append(text, numbered, strlen(numbered));
  for (const Named *place = places; place->name; place++) {
    if (!(source & place->flags)) continue;
    TRY(buffer_append(text, separator, strlen(separator)));
    TRY(buffer_append(text, place->name, strlen(place->name)));
    separator = " or ";
  }
  return SQLITE_OK;
}

/* Several flags may be set, and the costliest answer is the one that matters. */
const char *source_snoop(uint64_t source) {
  static const Named answers[] = {{SNOOP_HITM, "hitm"},
                                  {SNOOP_PEER, "peer"},
                                  {SNOOP_FORWARD, "fwd"},
                                  {SNOOP_HIT, "hit"},
                                  {SNOOP_MISS, "miss"},
                                  {SNOOP_NONE, "none"},
                                  {0}};
  return first_named(answers, source);
}

const char *source_tlb(uint64_t source) { return source & TLB_HIT ? "hit" : source & TLB_MISS ? "miss" : NULL; }

const char *source_blocked(uint64_t source) {
  if (source & BLOCKED_BY_DATA) return source & BLOCKED_BY_ADDRESS ? "data and address" : "data";
  return source & BLOCKED_BY_ADDRESS ? "address" : NULL;
}

int64_t source_is_hit(uint64_t source) { return source & LEVEL_HIT ? 1 : source & LEVEL_MISS ? 0 : NO_VALUE; }

int64_t source_is_locked(uint64_t source) {
  return source & LOCK_LOCKED ? 1 : source && !(source & LOCK_UNKNOWN) ? 0 : NO_VALUE;
}

/* A miss does not say where the data came from in the end. */
int64_t source_is_remote(uint64_t source) {
  if (source & (REMOTE | LEVEL_REMOTE_RAM | LEVEL_REMOTE_CACHE)) return 1;
  return has_level(source) && source_is_hit(source) != 0 ? 0 : NO_VALUE;
}

bool source_says_anything(uint64_t source) {
  return source_op(source) || has_level(source) || source_is_hit(source) != NO_VALUE || source_snoop(source) ||
         source_tlb(source) || source & (LOCK_LOCKED | REMOTE | BLOCKED_BY_DATA | BLOCKED_BY_ADDRESS);
}

/* Like perf, this uses only the level's flags and not its number. POWER marks another core of the same node as remote,
 * but then also gives a number of hops. */
Contention source_contention(uint64_t source) {
  bool is_near = source & LEVEL_HIT && source & (LEVEL_L2 | LEVEL_L3);
  bool is_far = (source & LEVEL_REMOTE_CACHE || (source & REMOTE && !(source & HOPS))) && !(source & SNOOP_HIT);
  bool is_hitm = source & SNOOP_HITM;
  return (Contention){is_near && is_hitm, is_far && is_hitm, source & SNOOP_PEER && (is_near || (is_far && !is_hitm))};
}
