/* Finds the file that a mapping's record meant. Several files may have had its path over time, and a path may be that
 * of an archive with libraries inside. */
#pragma once

#include "vtab/binary/file_identity.h"
#include "vtab/import/perf/archives.h"
#include "vtab/import/perf/survey.h"

/* The mapped files of one run. Zero-initialise. */
typedef struct {
  const Survey *survey;
  ARRAY(MappedPath) paths; /* the paths that each recording maps */
  Map path_by_name, file_by_inode;
  ARRAY(struct RecordingClock) clocks;
  Map clock_by_recording;
  Archives archives;
  MappedParts parts;
} MappedFiles;

/* Looks through the mappings of a run's recordings. */
int mapped_files_survey(MappedFiles *mapped, const Survey *survey, const SurveyedFile *files, uint32_t count,
                        const Host *host);

/* Takes a file's mapping as it was recorded, and fills `parts` with what to map instead, in the order of mapping. */
int mapped_files_resolve(MappedFiles *mapped, const Recording *recording, const TaskChange *change, MappedPart whole);

void mapped_files_free(MappedFiles *mapped);
