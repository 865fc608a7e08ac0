#include "vtab/binary/code/dumped_code.h"

#include <elf.h>

#include "vtab/base/file.h"

static Key identity_of(const char *name, uint64_t start, uint64_t size) {
  return key_join(key_of_text(name), (Key){start, (uint32_t)size});
}

static int add_body(void *context, const JitCode *code) {
  DumpedCode *dump = context;
  bool has_32_bits = code->machine == EM_386 || code->machine == EM_ARM || code->machine == EM_PPC;
  dump->machine = (Machine){code->machine, !has_32_bits, code->swap == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)};
  uint32_t id;
  TRY(map_intern(&dump->name_by_start, (Key){code->start}, &dump->names, &id, code->name));
  if (dump->names.items[id] != code->name) dump->names.items[id] = NULL;
  if (!code->offset) return SQLITE_OK;
  Key identity = identity_of(code->name, code->start, code->size);
  TRY(array_push(&dump->bodies, (DumpedBody){code->offset, map_get(&dump->body_by_identity, identity)}));
  return map_put(&dump->body_by_identity, identity, dump->bodies.count - 1);
}

int dumped_code_open(DumpedCode *dump, const SymbolSources *sources, const char *path) {
  if (dump->path == path) return SQLITE_OK;
  dumped_code_close(dump);
  dump->path = path;
  Arena details = {0};
  int rc = jit_dump_visit(sources, path, &details, add_body, dump);
  arena_free(&details);
  return rc;
}

static bool read_body(int fd, const DumpedBody *body, Buffer *into, size_t size) {
  return file_read_at(fd, into->items, size, body->offset) == (ssize_t)size;
}

static int read_bodies(DumpedCode *dump, int fd, const DumpedBody *body, size_t size, const Job *job, Bytes *code) {
  TRY(array_reserve(&dump->bytes, size));
  TRY(array_reserve(&dump->other_bytes, size));
  if (!read_body(fd, body, &dump->bytes, size)) return SQLITE_OK;
  while (body->next != NO_ID) {
    TRY(job_poll(job));
    body = &dump->bodies.items[body->next];
    if (!read_body(fd, body, &dump->other_bytes, size) || memcmp(dump->bytes.items, dump->other_bytes.items, size) != 0)
      return SQLITE_OK;
  }
  *code = (Bytes){dump->bytes.items, size};
  return SQLITE_OK;
}

int dumped_code_read(DumpedCode *dump, const SymbolSources *sources, const char *name, const Mapping *mapping,
                     Bytes *code) {
  *code = (Bytes){0};
  uint64_t size = mapping->end - mapping->start;
  uint32_t id = map_get(&dump->body_by_identity, identity_of(name, mapping->start, size));
  if (id == NO_ID || !size) return SQLITE_OK;
  int fd;
  TRY(sources_open(sources, dump->path, &fd, &(bool){0}));
  int rc = fd < 0 ? SQLITE_OK : read_bodies(dump, fd, &dump->bodies.items[id], size, sources->job, code);
  file_close(&fd);
  return rc;
}

const char *dumped_code_name_at(const DumpedCode *dump, uint64_t address) {
  uint32_t id = map_get(&dump->name_by_start, (Key){address});
  return id == NO_ID ? NULL : dump->names.items[id];
}

void dumped_code_close(DumpedCode *dump) {
  array_free(&dump->bodies);
  map_free(&dump->body_by_identity);
  array_free(&dump->names);
  map_free(&dump->name_by_start);
  array_free(&dump->bytes);
  array_free(&dump->other_bytes);
  dump->path = NULL;
}
