#include "vtab/binary/jit_dump.h"

#include "vtab/base/bytes.h"
#include "vtab/base/file.h"

enum { MAGIC = 0x4a695444, FILE_HEADER_SIZE = 40, FLAG_RAW_TIMES = 1 };
enum { CODE_LOAD = 0, CODE_MOVE = 1, ENTRY_HEADER_SIZE = 16, LONGEST_READ = 4096 };

typedef struct {
  const SymbolSources *sources;
  const char *path;
  JitCodeVisitor *visit;
  void *context;
  int fd;
  bool swap, has_times;
  ARRAY(const char *) names;
  Map name_by_index;
} Dump;

bool path_is_jit_dump(const char *path) {
  const char *name = path_base_name(path);
  return text_starts_with(name, "jit-") && text_starts_with(name + 4 + strspn(name + 4, "0123456789"), ".dump");
}

static Bytes read_start(const Dump *dump, uint8_t *room, size_t size, uint64_t offset) {
  ssize_t got = file_read_at(dump->fd, room, size, offset);
  return (Bytes){room, (size_t)MAX(got, 0), dump->swap};
}

static int visit_code(Dump *dump, uint32_t kind, uint64_t time, Bytes *body) {
  JitCode code = {dump->has_times && time <= INT64_MAX ? (int64_t)time : NO_VALUE};
  bytes_skip(body, kind == CODE_MOVE ? 24 : 16); /* pid, tid, vma, and the old address */
  code.start = bytes_u64(body);
  code.size = bytes_u64(body);
  Key index = {bytes_u64(body), 0};
  if (body->failed) return SQLITE_OK;
  if (kind == CODE_LOAD) {
    TRY(strings_intern(dump->sources->strings, (const char *)body->at, body->left, &code.name));
    TRY(array_push(&dump->names, code.name));
    TRY(map_put(&dump->name_by_index, index, dump->names.count - 1));
  }
  uint32_t id = map_get(&dump->name_by_index, index);
  code.name = id == NO_ID ? NULL : dump->names.items[id];
  return code.name && *code.name ? dump->visit(dump->context, &code) : SQLITE_OK;
}

static int read_dump(Dump *dump) {
  const SymbolSources *sources = dump->sources;
  uint8_t room[LONGEST_READ];
  Bytes in = read_start(dump, room, FILE_HEADER_SIZE, 0);
  uint32_t magic = bytes_u32(&in);
  in.swap = dump->swap = magic != MAGIC;
  bytes_skip(&in, 4); /* version */
  uint64_t offset = bytes_u32(&in);
  bytes_skip(&in, 20); /* machine, padding, pid, time */
  dump->has_times &= !(bytes_u64(&in) & FLAG_RAW_TIMES);
  bool is_damaged = in.failed || (dump->swap && bswap_32(magic) != MAGIC);
  if (!is_damaged && !dump->has_times) TRY(sources_note(sources, dump->path, PROBLEM_JIT_CLOCK));
  while (!is_damaged) {
    TRY(job_poll(sources->job));
    in = read_start(dump, room, sizeof room, offset);
    uint32_t kind = bytes_u32(&in), size = bytes_u32(&in);
    uint64_t time = bytes_u64(&in);
    if (in.failed || in.left + ENTRY_HEADER_SIZE < MIN(size, sizeof room)) break; /* the runtime was still writing */
    Bytes body = bytes_take(&in, (uint64_t)MIN(size, sizeof room) - ENTRY_HEADER_SIZE, 1);
    if (kind == CODE_LOAD || kind == CODE_MOVE) TRY(visit_code(dump, kind, time, &body));
    is_damaged = body.failed;
    offset += size;
  }
  return is_damaged ? sources_note(sources, dump->path, PROBLEM_DAMAGED_JIT_FILE) : SQLITE_OK;
}

int jit_dump_visit(const SymbolSources *sources, const char *path, bool is_monotonic, JitCodeVisitor *visit,
                   void *context) {
  Dump dump = {sources, path, visit, context, .has_times = is_monotonic};
  bool is_local;
  TRY(sources_open(sources, path, &dump.fd, &is_local));
  int rc = dump.fd < 0 ? sources_note(sources, path, PROBLEM_NO_JIT_MAP) : read_dump(&dump);
  file_close(&dump.fd);
  array_free(&dump.names);
  map_free(&dump.name_by_index);
  return rc;
}
