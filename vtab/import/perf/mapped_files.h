/* From the path in a mapping's record to the file that was meant: one of several that had the path, or a library inside
 * an archive. */
#pragma once

#include "vtab/binary/file_identity.h"
#include "vtab/import/perf/archives.h"
#include "vtab/import/perf/survey.h"

/* Of one run. Zero-initialise. */
typedef struct {
  const Survey *survey;
  ARRAY(MappedPath) paths; /* of each recording */
  Map path_by_name, file_by_inode;
  ARRAY(struct RecordingClock) clocks;
  Map clock_by_recording;
  Archives archives;
  MappedParts parts;
} MappedFiles;

/* Looks through the mappings of a run's recordings. */
int mapped_files_survey(MappedFiles *mapped, const Survey *survey, const SurveyedFile *files, uint32_t count,
                        const Host *host);

/* Takes a file's mapping as it was recorded, and fills `parts` with what to map in its place, in that order. */
int mapped_files_resolve(MappedFiles *mapped, const Recording *recording, const TaskChange *change, MappedPart whole);

void mapped_files_free(MappedFiles *mapped);
