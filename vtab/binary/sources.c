#include "vtab/binary/sources.h"

#include <sys/utsname.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

int file_notes_add(FileNotes *notes, FileNote note) {
  uint32_t id;
  return map_intern(&notes->seen, ((Key){(uintptr_t)note.path, note.problem}), &notes->list, &id, note);
}

void file_notes_free(FileNotes *notes) {
  array_free(&notes->list);
  map_free(&notes->seen);
}

int sources_note(const SymbolSources *sources, const char *path, Problem problem) {
  FileNote note = {.problem = problem};
  TRY(strings_intern(sources->strings, path, strlen(path), &note.path));
  return file_notes_add(sources->notes, note);
}

int sources_run_chores(const SymbolSources *sources, Chores chores) {
  if (sources->job->threads <= 1) return pool_run(chores, sources->job); /* an outer pool may have set the lock */
  /* After a failure no server is asked again, so the order of the downloads decides what is found. */
  if (sources->debuginfod) chores.most_threads = 1;
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  sources->strings->lock = &lock;
  int rc = pool_run(chores, sources->job);
  sources->strings->lock = NULL;
  pthread_mutex_destroy(&lock);
  return rc;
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
