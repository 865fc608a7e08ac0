#include "cli/report/profiles.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/common/connection.h"
#include "cli/common/fail.h"
#include "cli/common/input.h"
#include "cli/common/profile_options.h"
#include "cli/common/text.h"
#include "cli/common/warnings.h"

static const char *schema_name(const Request *request, int profile) {
  return request->profiles == 1 ? "perf" : profile ? "new" : "old";
}

static void attach_all(Request *request) {
  /* This option loads a saved file, so that selections and table functions work on it as on a recording. */
  profile_options_add(request->profile_options, "readonly", "1");
  const char *options = sqlite3_str_value(request->profile_options);
  request->db = connection_open();
  for (int i = 0; i < request->profiles; i++)
    connection_attach(request->db, request->paths[i], schema_name(request, i), options);
}

void profiles_open(Request *request) {
  const char *input = request->values[OPTION_INPUT], *options = sqlite3_str_value(request->profile_options);
  if (input && strchr(input, '\n') && !(options && strstr(options, "&merge=1")))
    fail("-i is given twice; add --merge to read the files as one profile, or compare them with perfsql diff");
  request->paths[0] = input ? input : input_default();
  request->profiles = 1;
  attach_all(request);
}

void profiles_open_pair(Request *request, const char *old_path, const char *new_path) {
  request->paths[0] = old_path;
  request->paths[1] = new_path;
  request->profiles = 2;
  attach_all(request);
}

const char *profile_prefix(const Request *request, int profile) {
  return request->profiles == 1 ? "" : text_format("%s.", schema_name(request, profile));
}

static bool is_saved(const char *path) {
  static const char signature[] = "SQLite format 3";
  char start[sizeof signature];
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
  if (!file) return false;
  bool matches = fread(start, sizeof start, 1, file) == 1 && memcmp(start, signature, sizeof start) == 0;
  (void)fclose(file);
  return matches;
}

bool profiles_include_saved(const Request *request) {
  for (int i = 0; i < request->profiles; i++) {
    if (is_saved(request->paths[i])) return true;
  }
  return false;
}

void profiles_print_warnings(const Request *request) {
  for (int i = 0; i < request->profiles; i++) warnings_print(request->db, schema_name(request, i));
}
