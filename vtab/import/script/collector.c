#include "vtab/import/script/collector.h"

#include "vtab/import/script/names.h"
#include "vtab/import/script/trace_fields.h"
#include "vtab/model/event_name.h"

static Key key_of(Text text) { return text.size ? key_of_bytes(text.at, text.size) : (Key){0}; }

/* Decides whether the event is a tracepoint, by the header or else by the colon in its name. Linux 3 printed
 * tracepoints without their subsystem, and then only the fields after the name show it. */
static int classify_event(Collector *collector, const SampleLine *line, PrintedEvent *event) {
  const ListedEvent *listed = header_event(&collector->transcript->header, event->name);
  EventNameParts parts = {"", "", ""};
  if (event->name) TRY(event_name_split(collector->strings, event->name, false, &parts));
  bool has_subsystem = strchr(parts.plain, ':') && !strchr(parts.plain, '/') && !text_starts_with(parts.plain, "mem:");
  Text word = first_word(line->tail).text;
  bool has_fields = word.size && !is_hex(word) && !line->has_period && strchr(parts.plain, '_') && !*parts.pmu;
  event->is_tracepoint =
      listed ? listed->kind.type == TYPE_TRACEPOINT : has_subsystem || has_fields || (!event->name && find(word, "="));
  event->names_data = text_ends_with(parts.plain, "faults");
  return SQLITE_OK;
}

int collect_event(Collector *collector, const SampleLine *line, uint32_t *event) {
  Transcript *transcript = collector->transcript;
  Key key = key_of(line->event);
  if ((*event = map_get(&collector->events, key)) != NO_ID) return SQLITE_OK;
  PrintedEvent printed = {NULL, line->ts != NO_VALUE, line->has_period};
  TRY(intern(collector->strings, line->event, &printed.name));
  TRY(classify_event(collector, line, &printed));
  return map_intern(&collector->events, key, &transcript->events, event, printed);
}

/* perf calls a thread whose name it never saw ":TID". */
static bool is_nameless(const SampleLine *line) {
  Text comm = line->comm;
  int32_t tid;
  return drop_start(&comm, ":") && read_id(comm, &tid) && (!line->has_tid || tid == line->tid || tid == line->pid);
}

int collect_task(Collector *collector, const SampleLine *line, uint32_t *task) {
  Transcript *transcript = collector->transcript;
  Key key = key_join(key_of(line->task), (Key){line->has_tid});
  if ((*task = map_get(&collector->tasks, key)) != NO_ID) return SQLITE_OK;
  PrintedTask printed = {.pid = line->pid, line->tid, line->has_pid, line->has_tid};
  if (!is_nameless(line)) TRY(intern(collector->strings, line->comm, &printed.comm));
  if (line->is_tid_in_doubt) TRY(intern(collector->strings, line->task, &printed.whole));
  transcript->has_bare_names |= line->comm.size && !line->has_tid;
  return map_intern(&collector->tasks, key, &transcript->tasks, task, printed);
}

static int collect_place(Collector *collector, const FrameLine *line, uint32_t *place) {
  uint64_t half = line->address >> 52; /* the top bits, which may show that the code is the kernel's */
  Key key = key_join(key_join(key_of(line->symbol), key_of(line->path)), (Key){half, line->has_module});
  if ((*place = map_get(&collector->places, key)) != NO_ID) return SQLITE_OK;
  NamedModule module;
  NamedFunction function;
  TRY(name_module(collector->strings, line, &module));
  TRY(name_function(collector->strings, line->symbol, module.kind, &collector->scratch, &function));
  return map_intern(&collector->places, key, &collector->transcript->places, place,
                    (PrintedPlace){module, function.name, function.symbol});
}

int collect_frame(Collector *collector, Text text, uint32_t *frame) {
  Key key = key_of(text);
  FrameLine line;
  if ((*frame = map_get(&collector->frames, key)) != NO_ID || !frame_line_read(text, &line)) return SQLITE_OK;
  PrintedFrame printed = {line.address, .is_inlined = line.is_inlined};
  collector->has_modules |= line.has_module;
  TRY(collect_place(collector, &line, &printed.place));
  return map_intern(&collector->frames, key, &collector->transcript->frames, frame, printed);
}

int collect_source(Collector *collector, const SourceNote *note, uint32_t *frame) {
  Transcript *transcript = collector->transcript;
  Key key = key_join(key_of(note->file), (Key){(uint64_t)*frame << 32 | note->line, 1 + note->is_inlined});
  PrintedFrame printed = transcript->frames.items[*frame];
  if ((*frame = map_get(&collector->frames, key)) != NO_ID) return SQLITE_OK;
  printed.line = note->line;
  printed.is_inlined |= note->is_inlined;
  TRY(intern(collector->strings, note->file, &printed.file));
  return map_intern(&collector->frames, key, &transcript->frames, frame, printed);
}

int collect_stack(Collector *collector, const IdArray *frames, uint32_t *stack) {
  Transcript *transcript = collector->transcript;
  *stack = NO_ID;
  if (!frames->count) return SQLITE_OK;
  Key key = key_of_bytes(frames->items, frames->count * sizeof *frames->items);
  if ((*stack = map_get(&collector->stacks, key)) != NO_ID) return SQLITE_OK;
  PrintedStack printed = {transcript->stack_frames.count, frames->count};
  for (uint32_t i = 0; i < frames->count; i++) TRY(chunked_push(&transcript->stack_frames, frames->items[i]));
  return map_intern(&collector->stacks, key, &transcript->stacks, stack, printed);
}

int collect_details(Collector *collector, const SampleTail *tail, CpuMode mode, uint32_t *details) {
  Transcript *transcript = collector->transcript;
  *details = NO_ID;
  if (!tail->trace.size && !tail->has_addr && !tail->has_data_source && !mode) return SQLITE_OK;
  uint64_t numbers[] = {tail->addr, tail->data_source, tail->has_addr, tail->has_data_source, mode};
  Key key = key_join(key_of(tail->trace), key_of_bytes(numbers, sizeof numbers));
  if ((*details = map_get(&collector->details, key)) != NO_ID) return SQLITE_OK;
  PrintedDetails printed = {tail->addr, tail->data_source, .has_addr = tail->has_addr, tail->has_data_source, mode};
  if (tail->trace.size) {
    TRY(trace_fields_json(tail->trace, &collector->scratch));
    printed.json_size = collector->scratch.count;
    if (!(printed.json = arena_copy(&transcript->json, collector->scratch.items, printed.json_size)))
      return SQLITE_NOMEM;
  }
  TRY(chunked_push(&transcript->details, printed));
  return map_put(&collector->details, key, *details = transcript->details.count - 1);
}

void collector_free(Collector *collector) {
  Map *maps[] = {&collector->events, &collector->tasks,  &collector->places,
                 &collector->frames, &collector->stacks, &collector->details};
  for (size_t i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
  array_free(&collector->scratch);
}
