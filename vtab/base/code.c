#include "vtab/base/code.h"

int build_id_intern(Strings *strings, const uint8_t *id, size_t size, const char **out) {
  char hex[BUILD_ID_TEXT_SIZE] = "";
  for (size_t i = 0; i < MIN(size, MAX_BUILD_ID_SIZE); i++) sqlite3_snprintf(3, hex + 2 * i, "%02x", id[i]);
  *out = NULL;
  return hex[strspn(hex, "0")] ? strings_intern(strings, hex, sizeof hex, out) : SQLITE_OK;
}
