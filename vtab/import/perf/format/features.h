/* The optional descriptions that follow a file's records, or lie among a pipe's. */
#pragma once

#include "vtab/import/perf/format/recording.h"

bool feature_is_used(uint64_t bit);

/* The events must be known by now. */
int feature_parse(Recording *recording, uint64_t bit, Bytes content, Job *job);

/* The body of a BUILD_ID record. */
int build_id_parse(Recording *recording, uint16_t misc, Bytes body);

/* An old file's name for the event with a certain config. */
int event_type_parse(Recording *recording, Bytes entry);
