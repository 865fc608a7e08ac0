/* Makes callsites of the printed stacks. perf prints an inlined function as a further frame at the address of the
 * function that holds it. In the model, such a group of printed frames is one frame. */
#include "vtab/import/script/transcript.h"

typedef struct {
  const Transcript *transcript;
  Builder *builder;
  uint32_t *frames;   /* the model's frame for each printed frame that is alone; NO_ID until needed */
  Map groups;         /* the model's frame for each group, and for each stray word */
  bool lacks_modules; /* some group's outermost function is marked as inlined, and so has no module */
  IdArray printed, path;
  ARRAY(NamedFunction) functions;
} StackMaker;

static const PrintedFrame *frame_of(const StackMaker *maker, uint32_t id) {
  return &maker->transcript->frames.items[id];
}

static const PrintedPlace *place_of(const StackMaker *maker, uint32_t id) {
  return &maker->transcript->places.items[frame_of(maker, id)->place];
}

/* How many printed frames, from the first on, are one group. perf marks even the outermost as inlined if its name in
 * the debug information differs from its symbol. A recursive call then shows only by the first frame coming again. */
static uint32_t group_size(const StackMaker *maker, const uint32_t *ids, uint32_t left) {
  uint32_t size = 1;
  while (size < left && frame_of(maker, ids[size - 1])->is_inlined && ids[size] != ids[0] &&
         frame_of(maker, ids[size])->address == frame_of(maker, ids[0])->address)
    size++;
  return size;
}

static int add_frame(StackMaker *maker, const uint32_t *ids, uint32_t count, bool is_stray, uint32_t *frame) {
  NamedModule module = place_of(maker, ids[count - 1])->module;
  maker->lacks_modules |= !module.path && frame_of(maker, ids[count - 1])->is_inlined;
  if (is_stray) module.kind = CODE_USER;
  maker->functions.count = 0;
  for (uint32_t i = 0; i < count; i++) {
    const PrintedPlace *place = place_of(maker, ids[i]);
    const PrintedFrame *printed = frame_of(maker, ids[i]);
    if (place->name || printed->file || count > 1)
      TRY(array_push(&maker->functions, (NamedFunction){place->name, place->symbol, printed->file, printed->line}));
  }
  uint32_t mapping;
  TRY(builder_find_named_mapping(maker->builder, module, &mapping));
  return builder_find_named_frame(maker->builder, mapping, frame_of(maker, ids[0])->address, maker->functions.items,
                                  maker->functions.count, frame);
}

static int find_frame(StackMaker *maker, const uint32_t *ids, uint32_t count, bool is_stray, uint32_t *frame) {
  if (count == 1 && !is_stray) {
    if (maker->frames[*ids] == NO_ID) TRY(add_frame(maker, ids, 1, false, &maker->frames[*ids]));
    *frame = maker->frames[*ids];
    return SQLITE_OK;
  }
  Key key = key_join(key_of_bytes(ids, count * sizeof *ids), (Key){is_stray});
  if ((*frame = map_get(&maker->groups, key)) != NO_ID) return SQLITE_OK;
  TRY(add_frame(maker, ids, count, is_stray, frame));
  return map_put(&maker->groups, key, *frame);
}

/* The kernel never calls user code. So an unresolved caller of user code is a stray word from the stack, and is not
 * counted as the kernel's even if it has a kernel's address. */
static int add_stack(StackMaker *maker, PrintedStack stack, uint32_t *callsite) {
  maker->path.count = 0;
  TRY(array_reserve(&maker->printed, stack.count));
  TRY(array_reserve(&maker->path, stack.count));
  uint32_t *ids = maker->printed.items;
  for (uint32_t i = 0; i < stack.count; i++) ids[i] = *chunked_at(&maker->transcript->stack_frames, stack.first + i);
  bool has_left_kernel = false;
  for (uint32_t at = 0, size; at < stack.count; at += size) {
    size = group_size(maker, ids + at, stack.count - at);
    const PrintedPlace *place = place_of(maker, ids[at + size - 1]);
    bool is_kernel = place->module.kind == CODE_KERNEL;
    bool is_stray = has_left_kernel && is_kernel && !place->module.path && !place->name;
    has_left_kernel |= !is_kernel;
    TRY(find_frame(maker, ids + at, size, is_stray, &maker->path.items[maker->path.count++]));
  }
  *callsite = NO_ID;
  while (maker->path.count)
    TRY(builder_find_callsite(maker->builder, maker->path.items[--maker->path.count], callsite));
  return SQLITE_OK;
}

int transcript_add_stacks(const Transcript *transcript, const Import *import, uint32_t *callsites) {
  StackMaker maker = {transcript, import->builder,
                      items_new_filled(transcript->frames.count, sizeof(uint32_t), FILL_NO_ID)};
  int rc = maker.frames ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t i = 0; !rc && i < transcript->stacks.count; i++) {
    rc = job_poll_at(import->job, i);
    if (!rc) rc = add_stack(&maker, transcript->stacks.items[i], &callsites[i]);
  }
  sqlite3_free(maker.frames);
  map_free(&maker.groups);
  array_free(&maker.printed);
  array_free(&maker.path);
  array_free(&maker.functions);
  if (rc || !maker.lacks_modules) return rc;
  return builder_add_finding(
      import->builder, (Finding){"symbols", "(inlined)", .samples = NO_VALUE, .pct = NAN},
      "perf printed some functions as (inlined) with no function around them, so they lack their "
      "modules and have the names of the debug information. Write the text with perf script --no-inline.");
}
