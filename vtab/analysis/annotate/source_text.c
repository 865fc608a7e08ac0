#include "vtab/analysis/annotate/source_text.h"

#include <sys/stat.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"
#include "vtab/base/utf8.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The files of /proc claim to be empty, so nothing is read from them. */
static int read_whole(int fd, Buffer *bytes) {
  struct stat status;
  if (fstat(fd, &status) || status.st_size <= 0 || status.st_size > LARGEST_SOURCE_FILE) return SQLITE_OK;
  TRY(array_reserve(bytes, (uint32_t)status.st_size));
  ssize_t size = file_read_at(fd, bytes->items, (size_t)status.st_size, 0);
  bytes->count = (uint32_t)MAX(size, 0);
  return SQLITE_OK;
}

/* Does nothing once a file has been read. */
static int try_path(SourceText *text, const char *folder, const char *tail, const Job *job) {
  if (text->bytes.count || !folder) return SQLITE_OK;
  char *path = sqlite3_mprintf("%s%s%s", folder, *folder ? "/" : "", tail);
  if (!path) return SQLITE_NOMEM;
  int fd = file_open_optional(path, job);
  int rc = fd < 0 ? SQLITE_OK : read_whole(fd, &text->bytes);
  file_close(&fd);
  sqlite3_free(path);
  return rc;
}

static void go_to_start(SourceText *text) {
  uint32_t mark = sizeof BYTE_ORDER_MARK - 1;
  text->next = text->bytes.count >= mark && !memcmp(text->bytes.items, BYTE_ORDER_MARK, mark) ? mark : 0;
  text->lines_passed = 0;
}

int source_text_open(SourceText *text, const SymbolSources *sources, const char *folder, const char *path) {
  text->bytes.count = 0;
  for (const char *tail = path; *tail; tail += strcspn(tail, "/")) {
    tail += strspn(tail, "/");
    TRY(try_path(text, folder, tail, sources->job));
  }
  TRY(try_path(text, sources->symfs, path, sources->job));
  TRY(try_path(text, "", path, sources->job));
  go_to_start(text);
  return SQLITE_OK;
}

/* Moves past one line, and gives its size. As in C compilers, a line ends in LF, CR LF or CR. */
static uint32_t pass_line(SourceText *text) {
  const uint8_t *bytes = text->bytes.items;
  uint32_t start = text->next, end = start, count = text->bytes.count;
  while (end < count && bytes[end] != '\n' && bytes[end] != '\r') end++;
  text->next = end + 1 + (end + 1 < count && bytes[end] == '\r' && bytes[end + 1] == '\n');
  text->lines_passed++;
  return end - start;
}

int source_text_line(SourceText *text, uint32_t number, Arena *arena, const char **line) {
  *line = NULL;
  if (number <= text->lines_passed) go_to_start(text);
  while (text->next < text->bytes.count && text->lines_passed + 1 < number) pass_line(text);
  if (text->next >= text->bytes.count || text->lines_passed + 1 != number) return SQLITE_OK;
  const char *start = (const char *)text->bytes.items + text->next;
  text->valid.count = 0;
  TRY(utf8_append(&text->valid, start, strnlen(start, pass_line(text))));
  *line = text->valid.count ? arena_copy(arena, text->valid.items, text->valid.count) : "";
  return *line ? SQLITE_OK : SQLITE_NOMEM;
}

void source_text_free(SourceText *text) {
  array_free(&text->bytes);
  array_free(&text->valid);
}
