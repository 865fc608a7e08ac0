/* Parses features, which are perf's optional descriptions of the machine and the events. They follow a file's records,
 * or lie among those of a pipe. */
#pragma once

#include "vtab/import/perf/format/recording.h"

bool feature_is_used(uint64_t bit);

/* The events must be known by now. */
int feature_parse(Recording *recording, uint64_t bit, Bytes content, Job *job);

/* Parses the body of a BUILD_ID record. */
int build_id_parse(Recording *recording, uint16_t misc, Bytes body);

/* Parses an entry of an old file's table of event names, which names the event that has a certain config. */
int event_type_parse(Recording *recording, Bytes entry);
