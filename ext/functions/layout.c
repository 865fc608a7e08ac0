/* internal_layout, which gives each span the lowest lane that is free when it starts. */
#include "ext/functions/calls.h"
#include "vtab/base/sort.h"

/* A binary heap of lanes, with the least key first. */
typedef ARRAY(Keyed) Heap;

static int heap_push(Heap *heap, Keyed item) {
  TRY(array_push(heap, item));
  uint32_t at = heap->count - 1;
  for (; at && heap->items[(at - 1) / 2].key > item.key; at = (at - 1) / 2) heap->items[at] = heap->items[(at - 1) / 2];
  heap->items[at] = item;
  return SQLITE_OK;
}

static uint32_t heap_pop(Heap *heap) {
  uint32_t lane = heap->items[0].id, at = 0;
  Keyed moved = heap->items[--heap->count];
  for (uint32_t child; (child = 2 * at + 1) < heap->count; at = child) {
    child += child + 1 < heap->count && heap->items[child + 1].key < heap->items[child].key;
    if (heap->items[child].key >= moved.key) break;
    heap->items[at] = heap->items[child];
  }
  heap->items[at] = moved;
  return lane;
}

typedef struct {
  Heap held, idle; /* busy lanes by the end of their spans; free lanes by number */
  uint32_t lane_count;
  uint32_t lane; /* of the last row, or NO_ID */
  uint64_t now;  /* as a sort key */
  int64_t steps; /* since the last result */
} Layout;

static int layout_step(Call *call) {
  Layout *layout = call->state;
  layout->steps++;
  layout->lane = NO_ID;
  if (call_is_null(call, 0) || call_is_null(call, 1)) return SQLITE_OK;
  int64_t ts, dur, end;
  TRY(call_integer(call, 0, "time", &ts));
  TRY(call_integer(call, 1, "duration", &dur));
  if (dur < -1) return job_fail(&call->job, "internal_layout got the dur %" PRId64 "; give -1 for no end", dur);
  if (sort_key_of(ts) < layout->now)
    return job_fail(&call->job, "internal_layout got the ts %" PRId64 " after a later one; write ORDER BY ts", ts);
  layout->now = sort_key_of(ts);

  while (layout->held.count && layout->held.items[0].key <= layout->now) {
    uint32_t lane = heap_pop(&layout->held);
    TRY(heap_push(&layout->idle, (Keyed){lane, lane}));
  }
  layout->lane = layout->idle.count ? heap_pop(&layout->idle) : layout->lane_count++;
  if (dur == -1 || __builtin_add_overflow(ts, dur, &end)) return SQLITE_OK;
  return heap_push(&layout->held, (Keyed){sort_key_of(end), layout->lane});
}

static int fail_for_frame(Call *call) {
  return job_fail(&call->job,
                  "internal_layout needs each row in turn; write "
                  "OVER (ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)");
}

/* SQLite does not say which row a result is for. It is for the last row only if exactly one row has come since the
 * previous result. */
static int layout_value(Call *call) {
  Layout *layout = call->state;
  if (layout->steps != 1) return fail_for_frame(call);
  layout->steps = 0;
  if (layout->lane != NO_ID) sqlite3_result_int64(call->context, layout->lane);
  return SQLITE_OK;
}

static int layout_finish(Call *call) { return ((Layout *)call->state)->steps ? layout_value(call) : SQLITE_OK; }

static void layout_clear(void *state) {
  Layout *layout = state;
  array_free(&layout->held);
  array_free(&layout->idle);
}

const SqlFunction layout_functions[] = {
    {"internal_layout", 2, 2, PURE, layout_step, sizeof(Layout), layout_finish, layout_clear, layout_value,
     .yields = true, .inverse = fail_for_frame},
    {0},
};
