/* An importer is the only code that knows a file format. It drives the model's builder in two steps: it describes each
 * file from its header, and later reads the contents of all its files at once. */
#pragma once

#include "vtab/base/shortage.h"
#include "vtab/binary/kernel_lookahead.h"
#include "vtab/import/input.h"
#include "vtab/import/options.h"
#include "vtab/model/builder/builder.h"

typedef struct Importer Importer;

/* One file of a profile. */
typedef struct {
  Input input;
  const Importer *importer; /* NULL until the file is opened */
  void *state;              /* the importer's; zeroed before `describe` */
  const char *refusal;      /* why salvage=1 passed over it, or NULL */
} SourceFile;

typedef struct {
  Builder *builder;
  const Options *options;
  bool has_many_files;        /* then a file must be closed whenever it is not being read */
  KernelLookahead *lookahead; /* NULL unless symbols are wanted next, and a thread may be started for them */
  Job *job;
} Import;

struct Importer {
  bool (*recognizes)(const Input *input); /* by a magic number; NULL for a format that has none */
  size_t state_size;

  /* Adds the file's events and facts to the model. Its input is open. If this fails with SQLITE_ERROR, it must have
   * added nothing. */
  int (*describe)(SourceFile *file, const Import *import);

  /* Adds the files' contents. They are in the order of their paths, and their inputs may need input_resume. After a
   * failure the model's contents are thrown away, and this may be called again. */
  int (*read)(SourceFile *const *files, uint32_t count, const Import *import);

  void (*clear)(void *state); /* frees what `state` points to; may be NULL */

  /* Runs after the last `describe`, so that a file can take what it lacks from the others. May be NULL. */
  int (*end_description)(SourceFile *const *files, uint32_t count, const Import *import);

  /* Recognizes a format without a magic number by the file's head. Fails only for lack of memory. */
  int (*recognizes_head)(const Head *head, bool *is_own);
};

/* Describes a named file, which is one that gives the names of its functions and so needs no binaries. Adds the facts
 * `path` and `inlines`, and sets the File's `path` and `has_inlines`. Also sets `is_checked`, since perf_health's
 * advice on stacks and symbols applies only to recordings. */
int import_add_named_file(const Import *import, const SourceFile *source, File file, uint32_t *id);

/* Makes a named file a run of its own. This is the first step of reading its contents. */
int import_begin_named_run(const Import *import, uint32_t file, uint32_t *run);

/* The `read` of an importer whose files are independent. It calls `read_file` for each file, with its input open. */
int import_read_each(SourceFile *const *files, uint32_t count, const Import *import,
                     int (*read_file)(const SourceFile *file, const Import *import));

/* Whether salvage=1 allows a file that failed with `rc` to be left out, so that the other files are still read. */
static inline bool import_may_pass_over(const Import *import, int rc) {
  return rc == SQLITE_ERROR && import->options->salvage && import->has_many_files && !shortage_was_met(import->job);
}

/* Leaves the file out, and moves the job's error message to its `refusal`. */
int import_pass_over(const Import *import, SourceFile *file);

static inline SymbolSources symbol_sources(const Options *options, Strings *strings, FileNotes *notes, Job *job) {
  return (SymbolSources){options->symfs, options->kallsyms, options->debuginfod, strings, notes, job, options->servers};
}
