/* Go has moved its table of inlined calls more often than it has changed the magic number. So each known place is
 * tried, and is accepted only if the calls of the first functions all make sense there. */
#include "vtab/binary/go_inlines.h"

enum { CALLS_TO_CHECK = 50, FIRST_BASE_WORD = 38, LAST_BASE_WORD = 46 };

int go_inlines_enter(GoInlines *inlines, const GoFunction *function) {
  Bytes offsets = function->more_runs;
  uint64_t place;
  inlines->function = function;
  inlines->call_at.count = 0;
  if (!inlines->is_known || !go_function_extra(inlines->table, function, inlines->calls_kind, &place)) return SQLITE_OK;
  inlines->calls = go_image_from(&inlines->table->image, inlines->base + place);
  uint32_t offset = (uint32_t)bytes_word_at(&offsets, inlines->runs_kind, 4);
  return go_runs_read(inlines->table, function, offset, &inlines->call_at);
}

static bool read_call(const GoInlines *inlines, uint32_t id, GoCall *call) {
  const GoTable *table = inlines->table;
  const GoFunction *function = inlines->function;
  bool is_short = table->layout >= GO_1_20;
  Bytes in = inlines->calls;
  bytes_take(&in, id, is_short ? 16 : 20);
  Bytes start = bytes_take(&in, is_short ? 4 : 12, 1);
  uint32_t name = bytes_u32(&in);
  *call = (GoCall){go_name_at(table, name), function->start + bytes_u32(&in)};
  if (in.failed || !call->name || call->address >= function->next_start) return false;
  uint32_t caller = go_runs_value(&inlines->call_at, call->address);
  bool is_whole_name = table->layout == GO_1_2 || !name || !table->names.at[name - 1];
  bool is_consistent = is_short ? !memcmp(start.at + 1, "\0\0", 3) : bytes_u16(&start) == (uint16_t)caller;
  return is_whole_name && is_consistent && (caller == NO_ID || caller < id);
}

bool go_inlines_find(const GoInlines *inlines, uint64_t address, GoCall *call) {
  uint32_t id = go_runs_value(&inlines->call_at, address);
  return id != NO_ID && read_call(inlines, id, call);
}

static int try_place(GoInlines *inlines, uint32_t runs_kind, uint32_t calls_kind, uint64_t base) {
  if (inlines->is_known) return SQLITE_OK;
  *inlines = (GoInlines){inlines->table, true, runs_kind, calls_kind, base, .call_at = inlines->call_at};
  uint32_t checked = 0;
  GoFunction function;
  for (uint32_t i = 0; i < inlines->table->function_count && checked < CALLS_TO_CHECK && inlines->is_known; i++) {
    if (!go_function_at(inlines->table, i, &function)) break;
    TRY(go_inlines_enter(inlines, &function));
    for (uint32_t run = 0; run < inlines->call_at.count && inlines->is_known; run++) {
      uint32_t id = inlines->call_at.items[run].id;
      checked += id != NO_ID;
      inlines->is_known = id == NO_ID || read_call(inlines, id, &(GoCall){0});
    }
  }
  inlines->function = NULL;
  inlines->is_known &= checked > 0;
  return SQLITE_OK;
}

int go_inlines_open(GoInlines *inlines) {
  const GoTable *table = inlines->table;
  if (table->layout == GO_1_2) {
    TRY(try_place(inlines, 2, 4, 0));   /* Go 1.13 to 1.15 */
    return try_place(inlines, 1, 2, 0); /* Go 1.12 */
  }
  if (table->layout == GO_1_16) return try_place(inlines, 2, 3, 0);
  Bytes module = table->module;
  for (uint32_t word = FIRST_BASE_WORD; word <= LAST_BASE_WORD; word++)
    TRY(try_place(inlines, 2, 3, bytes_word_at(&module, word, table->image.word_size)));
  return SQLITE_OK;
}

void go_inlines_free(GoInlines *inlines) { array_free(&inlines->call_at); }
