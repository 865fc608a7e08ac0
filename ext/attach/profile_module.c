#include "ext/attach/profile_module.h"

#include "ext/core/profiles.h"
#include "ext/core/schema_file.h"
#include "vtab/tables/catalog.h"

static int find_table(Rows *rows, int count, const char *const *words, Job *job) {
  (void)count;
  Profile *profile;
  TRY(find_profile(&(const char *){words[1]}, &profile, job));
  rows->dataset = profile_dataset(profile);
  rows->table = catalog_find(words[2]);
  return SQLITE_OK;
}

int profile_module_register(Connection *connection) {
  return connection_add_module(
      connection, PROFILE_MODULE_NAME,
      (TableModule){.find = find_table,
                    "a profile's tables are not created one by one; call perf_attach('perf.data')"});
}
