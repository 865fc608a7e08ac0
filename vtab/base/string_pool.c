#include "vtab/base/string_pool.h"

#include "vtab/base/utf8.h"

static const char *strings_find(const Strings *strings, const char *text, size_t size) {
  uint32_t id = map_get(&strings->ids, key_of_bytes(text, size));
  return id == NO_ID ? NULL : strings->all.items[id];
}

static int intern_bytes(Strings *strings, const char *text, size_t size, const char **out) {
  const char *pooled = strings_find(strings, text, size);
  if (!pooled) {
    pooled = arena_copy(&strings->arena, text, size);
    if (!pooled) return SQLITE_NOMEM;
    TRY(array_push(&strings->all, pooled));
    TRY(map_put(&strings->ids, key_of_bytes(text, size), strings->all.count - 1));
  }
  *out = pooled;
  return SQLITE_OK;
}

static int intern_valid(Strings *strings, const char *text, size_t size, const char **out) {
  Buffer *valid = &strings->scratch;
  valid->count = 0;
  TRY(utf8_append(valid, text, size));
  return intern_bytes(strings, valid->count ? (const char *)valid->items : "", valid->count, out);
}

static int intern_locked(Strings *strings, const char *text, size_t size, bool is_path, const char **out) {
  if (strings->lock) pthread_mutex_lock(strings->lock);
  int rc = (is_path ? intern_bytes : intern_valid)(strings, text, size, out);
  if (strings->lock) pthread_mutex_unlock(strings->lock);
  return rc;
}

int strings_intern(Strings *strings, const char *text, size_t limit, const char **out) {
  return intern_locked(strings, text, strnlen(text, limit), false, out);
}

int strings_intern_path(Strings *strings, const char *path, size_t limit, const char **out) {
  return intern_locked(strings, path, strnlen(path, limit), true, out);
}

int strings_format_list(Strings *strings, const char **out, const char *format, va_list arguments) {
  char *text = sqlite3_vmprintf(format, arguments);
  int rc = text ? strings_intern(strings, text, strlen(text), out) : SQLITE_NOMEM;
  sqlite3_free(text);
  return rc;
}

int strings_format(Strings *strings, const char **out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int rc = strings_format_list(strings, out, format, arguments);
  va_end(arguments);
  return rc;
}

void strings_free(Strings *strings) {
  arena_free(&strings->arena);
  array_free(&strings->all);
  array_free(&strings->scratch);
  map_free(&strings->ids);
}
