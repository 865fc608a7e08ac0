#include "vtab/binary/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdlib.h>

#include "vtab/base/file.h"

#define LIBRARY "libdebuginfod.so.1"

/* The library stays loaded once it has been, so any handle to it will do. */
static void *library_symbol(const char *name) {
  void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE), *symbol = library ? dlsym(library, name) : NULL;
  if (library) dlclose(library);
  return symbol;
}

#define IMPORT(name) ((__typeof__(&name))library_symbol(#name))

/* Having a progress function also keeps the library from printing its own. */
static int poll_download(debuginfod_client *client, long done, long total) {
  (void)done, (void)total;
  return job_poll(IMPORT(debuginfod_get_user_data)(client));
}

int debuginfod_fetch(const char *build_id, Fetch what, char **path, Job *job) {
  *path = NULL;
  if (!IMPORT(debuginfod_set_user_data)) {
    return job_fail(job, "option debuginfod needs " LIBRARY " from elfutils 0.179 or later; install libdebuginfod1");
  }
  debuginfod_client *client = IMPORT(debuginfod_begin)();
  if (!client) return SQLITE_NOMEM;
  IMPORT(debuginfod_set_user_data)(client, job);
  IMPORT(debuginfod_set_progressfn)(client, poll_download);
  __typeof__(&debuginfod_find_debuginfo) find =
      what == FETCH_CODE ? IMPORT(debuginfod_find_executable) : IMPORT(debuginfod_find_debuginfo);
  char *cached = NULL;
  int fd = find(client, (const unsigned char *)build_id, 0, &cached);
  IMPORT(debuginfod_end)(client);
  if (fd < 0) return job_poll(job);
  file_close(&fd);
  *path = sqlite3_mprintf("%s", cached);
  free(cached);
  return *path ? SQLITE_OK : SQLITE_NOMEM;
}
