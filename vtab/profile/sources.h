/* A profile's files, and the importer that reads each. */
#pragma once

#include "vtab/import/importer.h"

/* In the order of their paths. Zero-initialise to start empty. */
typedef ARRAY(SourceFile) Sources;

/* Adds the file at `path`. With merge=1, adds every file that the lines of `path` match. Opens none of them. */
int sources_add(Sources *sources, const char *path, const Options *options, Job *job);

/* Adds a saved profile that is attached to the job's connection. The schema's name must last until it is read. */
int sources_add_schema(Sources *sources, const char *schema, Job *job);

/* The two steps of reading: the files' headers, and then their contents. Once the second has succeeded, no file is
 * open. */
int sources_describe(Sources *sources, Model *model, const Options *options, Job *job);
int sources_read(Sources *sources, Model *model, const Options *options, KernelLookahead *lookahead, Job *job);

/* The permission bits that all of the files have. */
mode_t sources_permissions(const Sources *sources);

/* Undoes sources_describe. */
void sources_forget(Sources *sources);
void sources_free(Sources *sources);
