#include "vtab/binary/jit_map.h"

#include <ctype.h>
#include <stdlib.h>

#include "vtab/base/file.h"

#define BLANKS " \t"

static bool take_hex(char **text, uint64_t *number) {
  char *start = *text + strspn(*text, BLANKS);
  *number = strtoull(start, text, 16);
  return isxdigit((unsigned char)*start) && isblank((unsigned char)**text);
}

static int add_line(JitMap *map, char *text, bool *is_valid) {
  uint64_t start, size;
  *is_valid = take_hex(&text, &start) && take_hex(&text, &size) && size <= UINT64_MAX - start && !strchr(text, '\r');
  text += strspn(text, BLANKS);
  size_t name_size = strlen(text);
  while (name_size && isblank((unsigned char)text[name_size - 1])) name_size--;
  if (!*is_valid || !name_size) return SQLITE_OK;
  TRY(symbol_table_add_copy(&map->table, (Symbol){start, .name = text}, name_size));
  return space_map(&map->spaces, &map->space, start, start + size, map->table.symbols.count - 1);
}

static int read_lines(JitMap *map, LineReader *reader, bool *is_damaged, Job *job) {
  for (uint64_t number = 0;; number++) {
    char *text;
    bool is_valid;
    TRY(job_poll_at(job, number));
    TRY(line_reader_next(reader, &text));
    if (!text) return SQLITE_OK;
    if (!text[strspn(text, BLANKS)]) continue;
    TRY(add_line(map, text, &is_valid));
    *is_damaged |= !is_valid && !(reader->cut && number); /* the runtime may have been killed within its last line */
  }
}

int jit_map_load(JitMap *map, const SymbolSources *sources, const Binary *binary, BinaryStatus *status) {
  LineReader reader = {0};
  bool is_local, is_damaged = false;
  TRY(sources_open(sources, binary->path, &reader.fd, &is_local));
  status->problem = reader.fd >= 0         ? PROBLEM_NOT_IN_JIT_MAP
                    : binary->has_jit_dump ? PROBLEM_NOT_IN_JIT_DUMP
                                           : PROBLEM_NO_JIT_MAP;
  if (reader.fd < 0) return SQLITE_OK;
  status->is_unverified = is_local && !release_is_running(binary->host);
  int rc = read_lines(map, &reader, &is_damaged, sources->job);
  file_close(&reader.fd);
  line_reader_free(&reader);
  return rc || !is_damaged ? rc : sources_note(sources, binary->path, PROBLEM_DAMAGED_JIT_FILE);
}

Symbol *jit_map_find(const JitMap *map, uint64_t address) {
  uint32_t id = space_find(&map->spaces, map->space, address).mapping;
  return id == NO_ID ? NULL : &map->table.symbols.items[id];
}

void jit_map_free(JitMap *map) {
  symbol_table_free(&map->table);
  array_free(&map->spaces.nodes);
  *map = (JitMap){0};
}
