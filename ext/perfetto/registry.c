#include "ext/perfetto/registry.h"

#define MATCHES_ENTRY "kind = %Q AND name = iif(kind = 'macro', %Q, lower(%Q)) AND arity = %d"

Entry entry_of(const Definition *definition) {
  int arity = definition->kind == DEFINE_FUNCTION ? (int)definition->parameters.count : 0;
  return (Entry){definition_kind_name(definition->kind), definition->name, arity};
}

int registry_exists(bool *exists, Job *job) {
  char *found;
  TRY(job_query(job, &found, "SELECT 1 FROM temp.sqlite_master WHERE name = '_perfetto_definition'"));
  *exists = found;
  sqlite3_free(found);
  return SQLITE_OK;
}

int registry_get(Entry entry, const char *column, char **value, Job *job) {
  bool exists;
  *value = NULL;
  TRY(registry_exists(&exists, job));
  if (!exists) return SQLITE_OK;
  return job_query(job, value, "SELECT %s FROM " REGISTRY " WHERE " MATCHES_ENTRY, column, entry.kind, entry.name,
                   entry.name, entry.arity);
}

int registry_load(Entry entry, OwnedDefinition **definition, Job *job) {
  char *text;
  *definition = NULL;
  TRY(registry_get(entry, "text", &text, job));
  return text ? owned_definition_parse(text, definition, job) : SQLITE_OK;
}

/* WITHOUT ROWID leaves the user's last_insert_rowid() alone. */
int registry_put(Entry entry, const char *text, const char *module, Job *job) {
  TRY(job_exec(job, "CREATE TABLE IF NOT EXISTS " REGISTRY "(kind TEXT, name TEXT, arity INT, text TEXT, module TEXT, "
                    "PRIMARY KEY (kind, name, arity)) WITHOUT ROWID"));
  return job_exec(job, "REPLACE INTO " REGISTRY " VALUES (%Q, iif(%Q = 'macro', %Q, lower(%Q)), %d, %Q, %Q)",
                  entry.kind, entry.kind, entry.name, entry.name, entry.arity, text, module);
}

int registry_remove(Entry entry, Job *job) {
  return job_exec(job, "DELETE FROM " REGISTRY " WHERE " MATCHES_ENTRY, entry.kind, entry.name, entry.name,
                  entry.arity);
}
