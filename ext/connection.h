/* perfsql's state on one connection, and the way from a schema's name to its profile. */
#pragma once

#include "ext/perfetto/dialect.h"
#include "vtab/tables/module.h"

/* A profile attached by perf_attach. SQLite holds its schema in `image`, whose address identifies it. */
typedef struct {
  char *schema;
  uint8_t *image;
  Profile *profile;
} Attachment;

typedef struct {
  TableHost host;
  uint32_t references;
  sqlite3 *db;
  ARRAY(Attachment) attachments;
  char *stranded_schema; /* an empty one that a failed perf_attach could not take back, or NULL */
  unsigned stranded_version;
  Dialect dialect;
} Connection;

/* NULL when out of memory; otherwise the caller holds the one reference. */
Connection *connection_new(sqlite3 *db);
Connection *connection_retain(Connection *connection);
void connection_release(Connection *connection);

/* These two count saved profiles too. A NULL *schema means the only one, and is set to its name. */
bool connection_has_profile(const Connection *connection);
int connection_find_schema(const Connection *connection, const char **schema, Job *job);

/* The same for a recording, whose profile is borrowed. */
int connection_find_profile(const Connection *connection, const char **schema, Profile **profile, Job *job);

/* Text that tells what a schema holds from what it may hold later, for the caller to free; NULL when out of memory. */
char *connection_binding(const Connection *connection, const char *schema);

/* Frees the attachments whose schema is gone. SQLite gives no notice of a DETACH. */
void connection_sweep(Connection *connection);

void attachment_free(Attachment *attachment);
