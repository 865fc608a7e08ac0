/* The inner tables that say what each process and kernel had mapped at each sample, and from which files. */
#pragma once

#include "vtab/engine/table.h"
#include "vtab/model/model.h"

/* Zero-initialise. */
typedef struct {
  const Model *model;
  ARRAY(struct SpaceRow) spaces;
  ARRAY(struct SampleSpaceRow) samples;
  ARRAY(struct BinaryRow) binaries;
  ARRAY(Host) hosts;
  Map saved_by_space, saved_by_host;
  uint32_t space_count;
} SavedSpaces;

/* The caller frees them whatever happens. */
int saved_spaces_build(SavedSpaces *saved, const Model *model, Job *job);
void saved_spaces_free(SavedSpaces *saved);

/* Ends with NULL. Their host is the profile's SavedSpaces. */
extern const Table *const space_tables[];
