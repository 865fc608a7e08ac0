#include "vtab/base/code.h"

#include "vtab/base/file.h"

void build_id_to_hex(const uint8_t *id, size_t size, char hex[BUILD_ID_TEXT_SIZE]) {
  *hex = '\0';
  for (size_t i = 0; i < MIN(size, MAX_BUILD_ID_SIZE); i++) sqlite3_snprintf(3, hex + 2 * i, "%02x", id[i]);
}

int build_id_intern(Strings *strings, const uint8_t *id, size_t size, const char **out) {
  char hex[BUILD_ID_TEXT_SIZE];
  build_id_to_hex(id, size, hex);
  *out = NULL;
  return hex[strspn(hex, "0")] ? strings_intern(strings, hex, sizeof hex, out) : SQLITE_OK;
}

int kernel_module_name(Strings *strings, const char *path, const char **module) {
  const char *base = path_base_name(path), *suffix = strstr(base, ".ko");
  if (!suffix) return strings_intern(strings, base, SIZE_MAX, module);
  char *name = sqlite3_mprintf("[%.*s]", (int)(suffix - base), base);
  if (!name) return SQLITE_NOMEM;
  for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
  int rc = strings_intern(strings, name, SIZE_MAX, module);
  sqlite3_free(name);
  return rc;
}
