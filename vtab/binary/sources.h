/* Where to look for symbols, and what was wrong with the files that could not be used. */
#pragma once

#include "vtab/base/pool.h"
#include "vtab/binary/problem.h"

typedef struct {
  const char *path; /* pooled and printable */
  Problem problem;
} FileNote;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(FileNote) list;
  Map seen;
} FileNotes;

typedef struct {
  const char *symfs, *kallsyms; /* may be NULL */
  bool debuginfod;
  Strings *strings;
  FileNotes *notes;
  Job *job;
  struct Debuginfod *servers; /* the state of the debuginfod servers; set if `debuginfod` is */
} SymbolSources;

/* Keeps each note once. */
int file_notes_add(FileNotes *notes, FileNote note);
void file_notes_free(FileNotes *notes);

/* Notes a problem with a file for perf_health, unless it has been noted before. */
int sources_note(const SymbolSources *sources, const char *path, Problem problem);

/* Runs chores that may add to the sources' strings. Each needs a copy of the sources with its own job and notes. */
int sources_run_chores(const SymbolSources *sources, Chores chores);

/* Opens a file that the recorded program wrote: under symfs, by its path or its base name, or else where it was.
 * Sets *fd to -1 if there is none, and *is_local if it is this machine's. */
int sources_open(const SymbolSources *sources, const char *path, int *fd, bool *is_local);

/* Whether this machine runs the kernel release that was recorded; true also if the recording does not say. */
bool release_is_running(const Host *host);
