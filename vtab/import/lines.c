#include "vtab/import/lines.h"

#include <errno.h>

#include "vtab/base/file.h"
#include "vtab/import/words.h"

/* UTF-16 shows by its byte order mark, or else by ASCII in which every other byte is zero. */
static bool is_utf16(const uint8_t *start, size_t size) {
  if (size < 4) return false;
  if (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2)) return true;
  enum { TELLING_SIZE = 16 };
  if (size < TELLING_SIZE) return false;
  size_t high = start[0] ? 1 : 0;
  for (size_t i = 0; i < TELLING_SIZE; i += 2) {
    if (start[i + high] || start[i + !high] < '\t' || start[i + !high] > '~') return false;
  }
  return true;
}

int lines_reject_at(TextLines *lines, uint64_t number, const char *cause, const char *remedy) {
  const Import *import = lines->import;
  if (!import->options->salvage) {
    return job_fail(import->job, "cannot read line %llu of '%s': %s; %s, or leave such lines out with salvage=1",
                    (unsigned long long)number, lines->input->path, cause, remedy);
  }
  if (lines->skipped.count++) return SQLITE_OK;
  lines->skipped.first = number;
  return strings_intern(import->builder->model->strings, cause, SIZE_MAX, &lines->skipped.cause);
}

int lines_reject(TextLines *lines, const char *cause, const char *remedy) {
  return lines_reject_at(lines, lines->number, cause, remedy);
}

/* Drops the lines that the caller has seen from the window, and appends the file's next block. */
static int read_block(TextLines *lines) {
  const Input *input = lines->input;
  Job *job = lines->import->job;
  Buffer *window = &lines->window;
  TRY(job_poll(job));
  progress_show(job->progress, "reading text", lines->offset, input->size);
  window->count -= lines->next;
  if (lines->next) memmove(window->items, window->items + lines->next, window->count);
  lines->next = 0;
  size_t size = MIN(input->size - lines->offset, LINES_BLOCK_SIZE);
  TRY(array_reserve(window, window->count + size + 1));
  ssize_t got = file_read_at(input->fd, window->items + window->count, size, lines->offset);
  if (got < 0) return job_fail(job, "cannot read '%s': %s; check the disk", input->path, errno_text(errno));
  if ((size_t)got < size) return input_fail_as_changed(input, job);
  if (!lines->offset && is_utf16(window->items, size))
    return job_fail(job, "'%s' is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8", input->path);
  window->count += size;
  lines->offset += size;
  return SQLITE_OK;
}

/* Finds the next line, reading blocks as needed. Only the end of an overlong line is kept, which bounds the memory. */
static int take_line(TextLines *lines, bool *is_too_long) {
  Buffer *window = &lines->window;
  uint8_t *end = NULL;
  for (uint32_t searched = 0;;) {
    uint32_t left = window->count - lines->next;
    if (left > searched) end = memchr(window->items + lines->next + searched, '\n', left - searched);
    if (end || lines->offset == lines->input->size) break;
    if (left > MAX_LINE_LENGTH) {
      *is_too_long = true;
      lines->next = window->count;
    }
    searched = window->count - lines->next;
    TRY(read_block(lines));
  }
  lines->text = NULL;
  if (!end && lines->next == window->count) return SQLITE_OK;
  lines->is_cut = !end;
  lines->text = (char *)window->items + lines->next;
  lines->length = (end ? (uint32_t)(end - window->items) : window->count) - lines->next;
  lines->next += lines->length + !lines->is_cut;
  lines->number++;
  *is_too_long |= lines->length > MAX_LINE_LENGTH;
  return SQLITE_OK;
}

int lines_next(TextLines *lines) {
  for (;;) {
    bool is_too_long = false;
    TRY(take_line(lines, &is_too_long));
    if (!lines->text) return SQLITE_OK;
    while (lines->length && lines->text[lines->length - 1] == '\r') lines->length--;
    lines->text[lines->length] = '\0';
    if (lines->number == 1 && lines->is_cut && strchr(lines->text, '\r')) {
      return job_fail(lines->import->job, "the lines of '%s' end in CR alone; convert it with tr '\\r' '\\n'",
                      lines->input->path);
    }
    /* Files that were joined with cat have a byte order mark at the start of each. */
    if (lines->text[0] == BYTE_ORDER_MARK[0] && text_starts_with(lines->text, BYTE_ORDER_MARK)) {
      lines->text += strlen(BYTE_ORDER_MARK);
      lines->length -= strlen(BYTE_ORDER_MARK);
    }
    if (!is_too_long && strlen(lines->text) == lines->length) return SQLITE_OK;
    TRY(lines_reject(lines, is_too_long ? "it is longer than 64 MiB, which is the limit" : "it holds a NUL byte",
                     "write the file again"));
  }
}

void lines_close(TextLines *lines) { array_free(&lines->window); }

int lines_report_skipped(const SkippedLines *skipped, const Input *input, Builder *builder) {
  if (!skipped->count) return SQLITE_OK;
  Finding finding = {"truncated", .samples = NO_VALUE, .pct = NAN};
  TRY(strings_intern(builder->model->strings, input->path, SIZE_MAX, &finding.subject));
  return builder_add_finding(builder, finding,
                             "%llu %s could not be read and %s left out. The first is line %llu: %s. For all of it, "
                             "write the file again.",
                             (unsigned long long)skipped->count, skipped->count == 1 ? "line" : "lines",
                             skipped->count == 1 ? "was" : "were", (unsigned long long)skipped->first, skipped->cause);
}
