/* Loads the extension in argv[1] as SQLite 3.39 would, and prints the result code and message. */
#define SQLITE_CORE /* for the struct of routines without the macros that call through it */
#include <dlfcn.h>
#include <sqlite3ext.h>
#include <stdio.h>

static int old_version_number(void) { return 3039004; }
static const char *old_version(void) { return "3.39.4"; }

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library) return 2;
  sqlite3_loadext_entry init = (sqlite3_loadext_entry)dlsym(library, "sqlite3_perfsql_init");
  sqlite3_api_routines api = {
      .libversion_number = old_version_number, .libversion = old_version, .mprintf = sqlite3_mprintf};
  char *message = NULL;
  int rc = init(NULL, &message, &api);
  printf("%d %s\n", rc, message);
  sqlite3_free(message);
  return 0;
}
