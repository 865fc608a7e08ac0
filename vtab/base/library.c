#include "vtab/base/library.h"

#include <stdlib.h>

const char *library_file(const char *variable, const char *usual) {
  const char *given = secure_getenv(variable);
  return given && *given ? given : usual;
}

void *library_open(const char *file) { return dlopen(file, RTLD_NOW | RTLD_NODELETE); }

void library_close(void *library) {
  if (library) dlclose(library);
}
