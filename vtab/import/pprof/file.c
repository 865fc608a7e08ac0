#include "vtab/import/pprof/file.h"

#include <errno.h>

#include "vtab/base/file.h"
#include "vtab/import/pprof/gzip.h"

/* Two limits: on the unpacked size, and on the budget of pprof_spend. Each is a free allowance, and a further amount
 * for each byte of the file. */
enum { MAX_MESSAGE = 1 << 30, FREE_UNPACKED = 64 << 20, UNPACKED_PER_BYTE = 100 };
enum { FREE_SPENDING = 256 << 20, SPENDING_PER_BYTE = 1000 };
enum { INDEX_COST = 16 };

#define SMALLER_REMEDY "profile for a shorter time, or sum equal samples with go tool pprof -proto"

static int fail_as_joined(const PprofFile *file) {
  return job_fail(file->import->job,
                  "'%s' gives a pprof id or time twice, so it is damaged or is several profiles joined together; "
                  "attach each file, or all with merge=1",
                  file->input->path);
}

static int fail_as_too_large(const PprofFile *file) {
  return job_fail(file->import->job,
                  "'%s' unpacks to more than 1 GiB, or to more than 64 MiB and %d times its size, which is the limit "
                  "for pprof; " SMALLER_REMEDY,
                  file->input->path, UNPACKED_PER_BYTE);
}

int pprof_spend(PprofFile *file, uint64_t bytes) {
  if ((file->spent += bytes) <= FREE_SPENDING + SPENDING_PER_BYTE * file->input->size)
    return job_poll_at(file->import->job, file->steps++);
  return job_fail(file->import->job,
                  "the samples, stacks and labels of '%s' come to more than 256 MiB and %d times its size, which is "
                  "the limit for pprof; " SMALLER_REMEDY,
                  file->input->path, SPENDING_PER_BYTE);
}

static int read_whole(const PprofFile *file, Buffer *bytes) {
  const Input *input = file->input;
  Job *job = file->import->job;
  if (input->size > MAX_MESSAGE) return fail_as_too_large(file);
  TRY(array_reserve(bytes, input->size));
  ssize_t got = file_read_at(input->fd, bytes->items, input->size, 0);
  if (got < 0) return job_fail(job, "cannot read '%s': %s; check the disk", input->path, errno_text(errno));
  bytes->count = (uint32_t)got;
  return bytes->count < input->size ? input_fail_as_changed(input, job) : SQLITE_OK;
}

Bytes pprof_row(const PprofFile *file, uint32_t place) {
  WireField field;
  wire_next(&(Bytes){file->message.items + place, file->message.count - place}, &field);
  return field.bytes;
}

/* The state of indexing. The sample types wait here, since the strings that name them may come last in the file. */
typedef struct {
  PprofFile *file;
  uint32_t place; /* of the first field that is not indexed yet */
  IdArray types;
  uint32_t period_type; /* a place, or NO_ID */
} Indexer;

/* In each of the three tables, the id is the first field. */
static int index_row(PprofFile *file, PprofTable *table, Bytes row, uint32_t place) {
  uint64_t values[LOCATION_ID + 1];
  if (!wire_read_numbers(row, values, COUNT_OF(values)) || !values[LOCATION_ID])
    return pprof_fail_as_damaged(file, "a mapping, location or function has no id");
  if (pprof_find(table, values[LOCATION_ID]) != NO_ID) return fail_as_joined(file);
  TRY(map_put(&table->by_id, (Key){values[LOCATION_ID]}, table->places.count));
  return array_push(&table->places, place);
}

static int index_field(Indexer *indexer, const WireField *field) {
  PprofFile *file = indexer->file;
  uint32_t place = indexer->place;
  if (!wire_suits_profile(field)) return pprof_fail_as_damaged(file, "a field has the wrong type");
  TRY(pprof_spend(file, INDEX_COST));
  switch (field->number) {
    case PROFILE_TYPE:
      return array_push(&indexer->types, place);
    case PROFILE_SAMPLE:
      return array_push(&file->samples, place);
    case PROFILE_MAPPING:
      return index_row(file, &file->mappings, field->bytes, place);
    case PROFILE_LOCATION:
      return index_row(file, &file->locations, field->bytes, place);
    case PROFILE_FUNCTION:
      return index_row(file, &file->functions, field->bytes, place);
    case PROFILE_STRING:
      return array_push(&file->strings, place);
    case PROFILE_COMMENT:
      return array_push(&file->comments, place);
    case PROFILE_PERIOD_TYPE:
      indexer->period_type = place;
      return SQLITE_OK;
    default:
      if (field->number == PROFILE_TIME && file->numbers[PROFILE_TIME]) return fail_as_joined(file);
      if (field->number < PROFILE_FIELDS) file->numbers[field->number] = field->value;
      return SQLITE_OK;
  }
}

/* Indexes the fields that have been unpacked whole so far. A gzip bomb is thus refused before all of it is unpacked. */
static int index_new_fields(Indexer *indexer, uint64_t limit) {
  PprofFile *file = indexer->file;
  Bytes in = {file->message.items + indexer->place, file->message.count - indexer->place};
  WireField field;
  for (; wire_next(&in, &field); indexer->place = file->message.count - (uint32_t)in.left)
    TRY(index_field(indexer, &field));
  if (in.failed && !field.is_cut) return pprof_fail_as_damaged(file, "a field is malformed");
  return file->message.count > limit || (field.type == WIRE_BYTES && field.value > limit) ? fail_as_too_large(file)
                                                                                          : SQLITE_OK;
}

static int index_packed(Indexer *indexer, Gzip *gzip) {
  PprofFile *file = indexer->file;
  Job *job = file->import->job;
  uint64_t size = file->input->size;
  while (gzip->state == GZIP_HAS_MORE) {
    TRY(job_poll(job));
    progress_show(job->progress, "unpacking", size - gzip->stream.avail_in, size);
    TRY(gzip_step(gzip, &file->message));
    if (gzip->state == GZIP_BROKEN) return pprof_fail_as_damaged(file, "gzip's data is cut short or fails its check");
    TRY(index_new_fields(indexer, MIN(FREE_UNPACKED + UNPACKED_PER_BYTE * size, MAX_MESSAGE)));
  }
  return SQLITE_OK;
}

static int index_message(Indexer *indexer) {
  PprofFile *file = indexer->file;
  TRY(read_whole(file, &file->message));
  Bytes bytes = {file->message.items, file->message.count};
  if (!gzip_starts(bytes)) return index_new_fields(indexer, UINT64_MAX);
  Buffer packed = file->message;
  file->message = (Buffer){0};
  Gzip gzip;
  int rc = gzip_open(&gzip, bytes);
  if (!rc) rc = index_packed(indexer, &gzip);
  gzip_close(&gzip);
  array_free(&packed);
  return rc;
}

int pprof_text(PprofFile *file, uint64_t index, const char **text) {
  *text = NULL;
  if (index >= file->strings.count) return pprof_fail_as_damaged(file, "a string is missing");
  if (!file->pooled[index]) {
    Bytes row = pprof_row(file, file->strings.items[index]);
    TRY(strings_intern(file->import->builder->model->strings, (const char *)row.at, row.left, &file->pooled[index]));
  }
  if (*file->pooled[index]) *text = file->pooled[index];
  return SQLITE_OK;
}

static int read_type(PprofFile *file, uint32_t place, PprofType *type) {
  uint64_t values[TYPE_FIELDS];
  if (!wire_read_numbers(pprof_row(file, place), values, TYPE_FIELDS))
    return pprof_fail_as_damaged(file, "a sample type is malformed");
  TRY(pprof_text(file, values[TYPE_NAME], &type->name));
  TRY(pprof_text(file, values[TYPE_UNIT], &type->unit));
  return pprof_spend(file, (type->name ? strlen(type->name) : 0) + (type->unit ? strlen(type->unit) : 0));
}

static int index_file(Indexer *indexer) {
  PprofFile *file = indexer->file;
  TRY(index_message(indexer));
  if (indexer->place < file->message.count) return pprof_fail_as_damaged(file, "it ends within a field");
  if (!file->strings.count || pprof_row(file, file->strings.items[0]).left)
    return pprof_fail_as_damaged(file, "its table of strings is missing");
  if (!indexer->types.count) return pprof_fail_as_damaged(file, "it has no sample type");
  if (indexer->types.count > MAX_EVENTS) {
    return job_fail(file->import->job, "'%s' has more than %d sample types, which is the limit; write it with fewer",
                    file->input->path, MAX_EVENTS);
  }
  if (!(file->pooled = items_new_filled(file->strings.count, sizeof *file->pooled, 0))) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < indexer->types.count; i++) {
    TRY(array_push(&file->types, (PprofType){0}));
    TRY(read_type(file, indexer->types.items[i], array_last(&file->types)));
  }
  return indexer->period_type == NO_ID ? SQLITE_OK : read_type(file, indexer->period_type, &file->period_type);
}

int pprof_open(PprofFile *file) {
  Indexer indexer = {file, .period_type = NO_ID};
  int rc = index_file(&indexer);
  array_free(&indexer.types);
  return rc;
}

void pprof_close(PprofFile *file) {
  PprofTable *tables[] = {&file->mappings, &file->locations, &file->functions};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    array_free(&tables[i]->places);
    map_free(&tables[i]->by_id);
  }
  array_free(&file->message);
  array_free(&file->strings);
  array_free(&file->samples);
  array_free(&file->comments);
  array_free(&file->types);
  sqlite3_free(file->pooled);
}
