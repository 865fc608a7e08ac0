#include "cli/common/extension.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"

/* These are the extension's places in an installation, a build folder and a package, relative to the command. */
static const char *const places[] = {"../lib/perfsql.so", "../perfsql.so", "perfsql.so"};

static char *find(void) {
  const char *chosen = getenv("PERFSQL_EXTENSION");
  if (chosen && *chosen) {
    char *path = realpath(chosen, NULL);
    if (!path)
      fail("cannot find '%s', which PERFSQL_EXTENSION names: %s; correct or unset it", chosen, strerror(errno));
    return path;
  }
  char *command = realpath("/proc/self/exe", NULL);
  if (!command) fail("cannot find perfsql.so without /proc; set PERFSQL_EXTENSION to its path");
  const char *folder = dirname(command);
  char *path = NULL;
  for (size_t i = 0; i < COUNT_OF(places) && !path; i++) {
    char *place = text_format("%s/%s", folder, places[i]);
    path = realpath(place, NULL);
    sqlite3_free(place);
  }
  if (!path) fail("cannot find perfsql.so near %s; run make or make install, or set PERFSQL_EXTENSION", folder);
  free(command);
  return path;
}

const char *extension_path(void) {
  static const char *path;
  if (!path) path = find();
  return path;
}
