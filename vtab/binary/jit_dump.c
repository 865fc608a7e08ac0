#include "vtab/binary/jit_dump.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "vtab/base/bytes.h"
#include "vtab/base/file.h"
#include "vtab/base/sort.h"

enum { MAGIC = 0x4a695444, FILE_HEADER_SIZE = 40, FLAG_COUNTS_CYCLES = 1, ENTRY_HEADER_SIZE = 16 };
enum { CODE_LOAD = 0, CODE_MOVE = 1, CODE_LINES = 2, CODE_UNWINDING = 4, MOST_PADDING = 8 };

#define SAME_FILE "\xff"

/* Only the start of a load entry is read, since the code comes after the name. Entries of lines or unwind data that
 * exceed LONGEST_DETAILS are skipped. */
enum { LONGEST_LOAD = 4096, LONGEST_DETAILS = 64 << 20, WINDOW_SIZE = 64 << 10, LONGEST_REPEAT = 8 << 10 };

/* V8 adds the size of an ELF header to the addresses of its lines. Its dumps are known by the padding in their
 * header. */
#define V8_PADDING 0xdeadbeef
enum { V8_LINE_BIAS = 64 };

/* perf's agent for Java writes its dump in a folder with this prefix. The addresses of its lines come from HotSpot, and
 * are where each line's code ends. */
#define JAVA_FOLDER "/java-jit-"

typedef struct {
  const char *name;
  const JitDetails *details;
  uint64_t offset, size; /* of the code in the file */
} Loaded;

typedef struct {
  const SymbolSources *sources;
  const char *path;
  Arena *arena;
  JitCodeVisitor *visit;
  void *context;
  int fd;
  uint64_t size, window_start;
  Buffer window;
  bool swap, counts_cycles, is_damaged;
  uint16_t machine;
  uint32_t line_bias;
  ARRAY(Loaded) loaded;
  Map loaded_by_index;

  /* Lines and unwind data come before the load entry that they describe. Some runtimes interleave the entries of their
   * threads, so lines are matched to their load by address. */
  ARRAY(JitDetails) lines;
  Map lines_by_address;
  JitDetails unwinding;
  ARRAY(JitLine) unsorted;
  ARRAY(Keyed) order;
} Dump;

bool path_is_jit_dump(const char *path) {
  const char *name = path_base_name(path);
  return text_starts_with(name, "jit-") && text_starts_with(name + 4 + strspn(name + 4, "0123456789"), ".dump");
}

int32_t jit_dump_pid(const char *path) { return (int32_t)strtoul(path_base_name(path) + 4, NULL, 10); }

/* The bytes are valid until the next call, and are fewer than `size` if the file ends first. */
static int read_at(Dump *dump, uint64_t offset, uint32_t size, Bytes *bytes) {
  Buffer *window = &dump->window;
  if (offset < dump->window_start || offset + size > dump->window_start + window->count) {
    uint32_t wanted = MAX(size, WINDOW_SIZE);
    TRY(array_reserve(window, wanted));
    ssize_t got = file_read_at(dump->fd, window->items, wanted, offset);
    window->count = (uint32_t)MAX(got, 0);
    dump->window_start = offset;
  }
  size_t start = offset - dump->window_start;
  *bytes = (Bytes){window->items + start, MIN(size, window->count - start), dump->swap};
  return SQLITE_OK;
}

static bool is_printable(const char *text) {
  while ((unsigned char)*text >= ' ' && *text != '\x7f') text++;
  return !*text;
}

/* Some versions of V8 write freed memory in place of file names. A stray NUL in one shifts the entries after it. */
static int parse_lines(Dump *dump, Bytes *body, uint64_t start, bool *is_sound) {
  const char *file = NULL;
  dump->unsorted.count = dump->order.count = 0;
  *is_sound = true;
  for (uint64_t left = bytes_u64(body); left && !body->failed && *is_sound; left--) {
    TRY(job_poll_at(dump->sources->job, left));
    uint64_t offset = bytes_u64(body) - start - dump->line_bias;
    uint32_t line = bytes_u32(body);
    bytes_skip(body, 4); /* the column */
    const char *name = bytes_string(body);
    if (!file || (strcmp(name, SAME_FILE) != 0 && strcmp(name, file) != 0)) {
      TRY(strings_intern(dump->sources->strings, name, SIZE_MAX, &file));
      *is_sound = !strcmp(name, file) && is_printable(name); /* interning mends what is not UTF-8 */
    }
    if (offset > UINT32_MAX) continue;
    TRY(array_push(&dump->order, (Keyed){offset, dump->unsorted.count}));
    TRY(array_push(&dump->unsorted, (JitLine){file, (uint32_t)offset, line}));
  }
  *is_sound &= !body->failed && body->left <= MOST_PADDING;
  return SQLITE_OK;
}

/* Makes each line start where the one before it ends. Nothing is known of the code after the last. */
static void start_at_ends(JitLine *lines, uint32_t count) {
  lines[count] = (JitLine){0};
  for (uint32_t i = count; i > 0; i--) lines[i].offset = lines[i - 1].offset;
  lines->offset = 0;
}

static int read_lines(Dump *dump, Bytes body) {
  bool is_sound;
  uint64_t start = bytes_u64(&body);
  TRY(parse_lines(dump, &body, start, &is_sound));
  if (!is_sound) return sources_note(dump->sources, dump->path, PROBLEM_GARBLED_JIT_LINES);
  uint32_t count = dump->order.count;
  if (!count) return SQLITE_OK;
  TRY(keyed_sort(dump->order.items, count));
  TRY(array_push(&dump->unsorted, (JitLine){0})); /* room for an end */
  JitLine *lines = arena_keep(dump->arena, dump->unsorted.items, (count + 1) * sizeof *lines);
  if (!lines) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < count; i++) lines[i] = dump->unsorted.items[dump->order.items[i].id];
  if (strstr(dump->path, JAVA_FOLDER)) start_at_ends(lines, count++);
  TRY(array_push(&dump->lines, (JitDetails){.lines = lines, .line_count = count}));
  return map_put(&dump->lines_by_address, (Key){start}, dump->lines.count - 1);
}

/* An .eh_frame_hdr alone says that the code has frame pointers. */
static int read_unwinding(Dump *dump, Bytes *body) {
  uint64_t size = bytes_u64(body);
  uint64_t header_size = bytes_u64(body);
  bytes_skip(body, 8); /* how much of it is in memory */
  Bytes data = bytes_take(body, size, 1);
  body->failed |= header_size > size;
  dump->unwinding = (JitDetails){0};
  if (body->failed || header_size == size) return SQLITE_OK;
  dump->unwinding = (JitDetails){.unwind_data = arena_keep(dump->arena, data.at, size),
                                 .eh_frame_size = (uint32_t)(size - header_size),
                                 .eh_frame_hdr_size = (uint32_t)header_size};
  return dump->unwinding.unwind_data ? SQLITE_OK : SQLITE_NOMEM;
}

/* Uses up the details that wait for this load. */
static int take_details(Dump *dump, JitCode *code) {
  JitDetails details = dump->unwinding;
  dump->unwinding = (JitDetails){0};
  uint32_t id = map_get(&dump->lines_by_address, (Key){code->start});
  if (id != NO_ID) {
    details.lines = dump->lines.items[id].lines;
    details.line_count = dump->lines.items[id].line_count;
    dump->lines.items[id] = (JitDetails){0};
  }
  if (!details.lines && !details.unwind_data) return SQLITE_OK;
  details.size = code->size;
  details.machine = dump->machine;
  details.swap = dump->swap;
  return (code->details = arena_keep(dump->arena, &details, sizeof details)) ? SQLITE_OK : SQLITE_NOMEM;
}

/* The code follows the name, which `rest` starts with. */
static uint64_t offset_of_code(const Dump *dump, Bytes rest, uint64_t size, uint64_t entry_end) {
  const uint8_t *name_end = memchr(rest.at, '\0', rest.left);
  if (!name_end) return 0;
  uint64_t offset = dump->window_start + (uint64_t)(name_end + 1 - dump->window.items);
  return size <= entry_end - offset ? offset : 0;
}

static int visit_code(Dump *dump, uint32_t kind, uint64_t time, Bytes *body, uint64_t entry_end) {
  JitCode code = {time, dump->counts_cycles, (int32_t)bytes_u32(body), .machine = dump->machine, dump->swap};
  bytes_skip(body, kind == CODE_MOVE ? 20 : 12); /* tid, vma, and the old address */
  code.start = bytes_u64(body);
  code.size = bytes_u64(body);
  Key index = {bytes_u64(body), 0};
  if (body->failed) return SQLITE_OK;
  if (kind == CODE_LOAD) {
    TRY(strings_intern(dump->sources->strings, (const char *)body->at, body->left, &code.name));
    TRY(take_details(dump, &code));
    uint64_t offset = offset_of_code(dump, *body, code.size, entry_end);
    TRY(array_push(&dump->loaded, (Loaded){code.name, code.details, offset, code.size}));
    TRY(map_put(&dump->loaded_by_index, index, dump->loaded.count - 1));
  }
  uint32_t id = map_get(&dump->loaded_by_index, index);
  if (id == NO_ID) return SQLITE_OK;
  code.name = dump->loaded.items[id].name;
  code.details = dump->loaded.items[id].details;
  code.offset = code.size <= dump->loaded.items[id].size ? dump->loaded.items[id].offset : 0;
  return *code.name ? dump->visit(dump->context, &code) : SQLITE_OK;
}

static int read_entry(Dump *dump, uint32_t kind, uint64_t time, uint64_t offset, uint32_t size) {
  bool is_code = kind == CODE_LOAD || kind == CODE_MOVE;
  if (!is_code && ((kind != CODE_LINES && kind != CODE_UNWINDING) || size > LONGEST_DETAILS)) return SQLITE_OK;
  Bytes body;
  TRY(read_at(dump, offset, is_code ? MIN(size, LONGEST_LOAD) : size, &body));
  if (kind == CODE_LINES) return read_lines(dump, body);
  TRY(is_code ? visit_code(dump, kind, time, &body, offset + size) : read_unwinding(dump, &body));
  dump->is_damaged |= body.failed;
  return SQLITE_OK;
}

static bool can_start_entry(const Dump *dump, Bytes header, uint64_t offset) {
  uint32_t kind = bytes_u32(&header);
  uint32_t size = bytes_u32(&header);
  return kind <= UINT8_MAX && size >= ENTRY_HEADER_SIZE && offset + size <= dump->size;
}

/* A forked child, such as Python's, may flush its copy of the parent's buffer to the parent's file, and the parent then
 * writes those bytes again. Sets *size to the length of such a repeat at `offset`, or to 0. */
static int find_repeat(Dump *dump, uint64_t offset, uint32_t *size) {
  uint32_t before = (uint32_t)MIN(offset, LONGEST_REPEAT);
  Bytes around;
  TRY(read_at(dump, offset - before, 3 * before + ENTRY_HEADER_SIZE, &around));
  for (*size = before; *size; --*size) {
    Bytes next = around;
    if (!bytes_skip(&next, before + *size)) continue;
    const uint8_t *repeat = around.at + before;
    if (memcmp(repeat - *size, repeat, *size) != 0) continue;
    if (can_start_entry(dump, next, offset + *size)) break;
    bool is_blank = !*repeat && !memcmp(repeat, repeat + 1, *size - 1);
    bool comes_again = next.left >= *size && !memcmp(repeat, next.at, *size);
    if (!is_blank && (comes_again || offset + *size == dump->size)) break;
  }
  return SQLITE_OK;
}

static int read_entries(Dump *dump, uint64_t offset) {
  for (uint32_t size; offset != dump->size; offset += size) {
    Bytes in;
    TRY(job_poll(dump->sources->job));
    TRY(read_at(dump, offset, ENTRY_HEADER_SIZE, &in));
    bool is_entry = can_start_entry(dump, in, offset);
    uint32_t kind = bytes_u32(&in);
    uint32_t claimed = size = bytes_u32(&in);
    uint64_t time = bytes_u64(&in);
    TRY(is_entry ? read_entry(dump, kind, time, offset + ENTRY_HEADER_SIZE, size - ENTRY_HEADER_SIZE)
                 : find_repeat(dump, offset, &size));
    if (size) continue;
    bool is_cut = in.failed || (kind <= UINT8_MAX && claimed >= ENTRY_HEADER_SIZE);
    return sources_note(dump->sources, dump->path, is_cut ? PROBLEM_CUT_JIT_DUMP : PROBLEM_DAMAGED_JIT_FILE);
  }
  return SQLITE_OK;
}

static int read_dump(Dump *dump) {
  struct stat status;
  Bytes in;
  dump->size = fstat(dump->fd, &status) ? 0 : (uint64_t)status.st_size;
  if (dump->size < FILE_HEADER_SIZE) return sources_note(dump->sources, dump->path, PROBLEM_CUT_JIT_DUMP);
  TRY(read_at(dump, 0, FILE_HEADER_SIZE, &in));
  uint32_t magic = bytes_u32(&in);
  in.swap = dump->swap = magic != MAGIC;
  bytes_skip(&in, 4); /* version */
  uint64_t header_size = bytes_u32(&in);
  dump->machine = (uint16_t)bytes_u32(&in);
  dump->line_bias = bytes_u32(&in) == V8_PADDING ? V8_LINE_BIAS : 0;
  bytes_skip(&in, 12); /* pid, time */
  dump->counts_cycles = bytes_u64(&in) & FLAG_COUNTS_CYCLES;
  dump->is_damaged = in.failed || (dump->swap && bswap_32(magic) != MAGIC) || header_size < FILE_HEADER_SIZE;
  if (!dump->is_damaged) TRY(read_entries(dump, header_size));
  return dump->is_damaged ? sources_note(dump->sources, dump->path, PROBLEM_DAMAGED_JIT_FILE) : SQLITE_OK;
}

int jit_dump_visit(const SymbolSources *sources, const char *path, Arena *arena, JitCodeVisitor *visit, void *context) {
  Dump dump = {sources, path, arena, visit, context};
  bool is_local;
  TRY(sources_open(sources, path, &dump.fd, &is_local));
  int rc = dump.fd < 0 ? sources_note(sources, path, PROBLEM_NO_JIT_DUMP) : read_dump(&dump);
  file_close(&dump.fd);
  array_free(&dump.window);
  array_free(&dump.loaded);
  map_free(&dump.loaded_by_index);
  array_free(&dump.lines);
  map_free(&dump.lines_by_address);
  array_free(&dump.unsorted);
  array_free(&dump.order);
  return rc;
}

const JitLine *jit_line_at(const JitDetails *details, uint64_t offset) {
  uint32_t low = 0, high = details->line_count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (details->lines[middle].offset <= offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const JitLine *line = low ? &details->lines[low - 1] : NULL;
  return line && line->file && *line->file && line->line && line->line <= INT32_MAX ? line : NULL;
}
