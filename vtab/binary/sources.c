#include "vtab/binary/sources.h"

#include <sys/utsname.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

void file_notes_free(FileNotes *notes) {
  array_free(&notes->list);
  map_free(&notes->seen);
}

int sources_note(const SymbolSources *sources, const char *path, Problem problem) {
  FileNote note = {.problem = problem};
  uint32_t id;
  TRY(strings_intern(sources->strings, path, strlen(path), &note.path));
  return map_intern(&sources->notes->seen, ((Key){(uintptr_t)note.path, problem}), &sources->notes->list, &id, note);
}

int sources_open(const SymbolSources *sources, const char *path, int *fd, bool *is_local) {
  const char *const names[] = {path, path_base_name(path)};
  *fd = -1;
  for (size_t i = 0; sources->symfs && *fd < 0 && i < COUNT_OF(names); i++) {
    char *copy = sqlite3_mprintf("%s/%s", sources->symfs, names[i]);
    if (!copy) return SQLITE_NOMEM;
    *fd = file_open_optional(copy, sources->job);
    sqlite3_free(copy);
  }
  *is_local = *fd < 0;
  if (*is_local) *fd = file_open_optional(path, sources->job);
  return SQLITE_OK;
}

bool release_is_running(const Host *host) {
  struct utsname running;
  return !host->release || (uname(&running) == 0 && !strcmp(running.release, host->release));
}
