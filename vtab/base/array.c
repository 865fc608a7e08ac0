#include "vtab/base/array.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE_ALLOCATION = 4 << 20 };

/* Faulting in a large array page by page costs more than filling it, above all in a virtual machine. The advice covers
 * whole pages, so that the block stays one mapping that realloc can move. */
static void *advise_huge_pages(void *block, uint64_t size) {
  if (!block || size < LARGE_ALLOCATION) return block;
  size_t slack = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
  madvise((char *)block - slack, size + slack, MADV_HUGEPAGE);
  return block;
}

int array_grow(void *items, uint32_t *capacity, uint64_t needed, size_t item_size) {
  uint64_t most = MAX_ALLOCATION / item_size;
  if (needed > most) return SQLITE_NOMEM;
  uint64_t roomy = (uint64_t)*capacity + *capacity / 2 + 8;
  uint64_t grown = MAX(needed, MIN(roomy, most));
  void *block;
  memcpy(&block, items, sizeof block);
  block = items_resize(block, grown, item_size);
  if (!block) return SQLITE_NOMEM;
  memcpy(items, &block, sizeof block);
  *capacity = (uint32_t)grown;
  return SQLITE_OK;
}

void items_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *)) {
  if (count > 1) qsort(items, count, item_size, compare);
}

int buffer_append(Buffer *buffer, const void *bytes, size_t size) {
  if (!size) return SQLITE_OK;
  TRY(array_reserve(buffer, (uint64_t)buffer->count + size));
  memcpy(buffer->items + buffer->count, bytes, size);
  buffer->count += (uint32_t)size;
  return SQLITE_OK;
}

int buffer_format(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  int rc = text ? buffer_append(buffer, text, strlen(text)) : SQLITE_NOMEM;
  sqlite3_free(text);
  return rc;
}

void *items_resize(void *items, uint64_t count, size_t item_size) {
  if (count > MAX_ALLOCATION / item_size) return NULL;
  return advise_huge_pages(sqlite3_realloc64(items, MAX(count * item_size, 1)), count * item_size);
}

void *items_new(uint64_t count, size_t item_size) { return items_resize(NULL, count, item_size); }

void *items_new_filled(uint64_t count, size_t item_size, int fill) {
  void *items = items_new(count, item_size);
  return items ? memset(items, fill, count * item_size) : NULL;
}
