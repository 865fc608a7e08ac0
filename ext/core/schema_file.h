/* The database file behind a profile's schema. It is a small image in memory, which holds nothing but the rows that
 * declare the virtual tables, and it owns the profile until SQLite closes it at DETACH. */
#pragma once

#include "vtab/profile/profile.h"

#define PROFILE_MODULE_NAME "perfsql"

typedef struct {
  sqlite3_io_methods methods;
  const sqlite3_io_methods *replaced; /* the methods of the file that it took over, or NULL */
  sqlite3 *db;                        /* if it took over an open file */
  sqlite3 *const *user;               /* the connection that uses the file; NULL until SQLite has named it */
  Profile *profile;
  uint8_t *image;
  sqlite3_int64 size;
} SchemaFile;

/* `encoding` is a value of PRAGMA encoding. Adds a reference to the profile. */
int schema_file_new(Profile *profile, const char *encoding, SchemaFile **file);
void schema_file_free(SchemaFile *file);

/* Makes SQLite's `file`, which may already be open, read and write this image. Closing `file` then frees `schema`. `db`
 * is NULL when a VFS calls this. */
void schema_file_install(SchemaFile *schema, sqlite3_file *file, sqlite3 *db);

bool file_is_schema(const sqlite3_file *file);

/* Gives the schema's profile, which is borrowed, or NULL if the schema is not a loaded profile. */
Profile *schema_profile(sqlite3 *db, const char *schema);
