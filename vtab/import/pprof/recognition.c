#include "vtab/import/pprof/recognition.h"

#include "vtab/import/pprof/fields.h"
#include "vtab/import/pprof/gzip.h"

/* The first six fields of a Profile message are its tables. Typical rows of this many tables leave no doubt. */
enum { TELLING_TABLES = 3 };

typedef struct {
  uint32_t tables; /* a bit for each table of which a typical row was seen */
  bool is_foreign;
} Evidence;

static bool is_sample(Bytes message, bool *is_typical) {
  WireList values = {message, SAMPLE_VALUE};
  for (uint64_t value; wire_list_next(&values, &value);) *is_typical = true;
  return !values.message.failed;
}

static void weigh_row(Evidence *evidence, const WireField *row) {
  static const uint8_t numbers[] = {[PROFILE_TYPE] = TYPE_FIELDS,
                                    [PROFILE_MAPPING] = MAPPING_FIELDS,
                                    [PROFILE_LOCATION] = LOCATION_LINE,
                                    [PROFILE_FUNCTION] = FUNCTION_FIELDS};
  uint64_t values[MAPPING_FIELDS];
  bool is_typical = false;
  if (row->number == PROFILE_STRING) {
    is_typical = true;
    evidence->is_foreign = row->bytes.left && !(evidence->tables >> PROFILE_STRING & 1); /* the first is empty */
  } else if (row->number == PROFILE_SAMPLE) {
    evidence->is_foreign = !is_sample(row->bytes, &is_typical);
  } else {
    evidence->is_foreign = !wire_read_numbers(row->bytes, values, numbers[row->number]);
    is_typical = values[1] != 0; /* its name or its id */
  }
  evidence->tables |= (uint32_t)is_typical << row->number;
}

static bool is_settled(Evidence evidence) {
  return evidence.is_foreign || __builtin_popcount(evidence.tables) >= TELLING_TABLES;
}

static Evidence weigh(Bytes start) {
  Evidence evidence = {0};
  for (WireField field; !is_settled(evidence) && start.left;) {
    if (!wire_next(&start, &field)) {
      evidence.is_foreign = !field.is_cut;
    } else if (!wire_suits_profile(&field)) {
      evidence.is_foreign = true;
    } else if (field.number <= PROFILE_STRING) {
      weigh_row(&evidence, &field);
    }
  }
  return evidence;
}

/* Rows of two tables are enough. So are rows of one, if it fills the whole head of a large file. That does not hold for
 * sample types, which are never so many, and whose shape many other formats share. */
static bool is_convincing(Evidence evidence, bool is_whole) {
  if (evidence.is_foreign) return false;
  return __builtin_popcount(evidence.tables) > 1 || (!is_whole && evidence.tables & ~(1U << PROFILE_TYPE));
}

static int weigh_packed(Gzip *gzip, Buffer *start, bool *is_own) {
  Evidence evidence = {0};
  while (!is_settled(evidence) && gzip->state == GZIP_HAS_MORE && start->count < INPUT_HEAD_SIZE) {
    TRY(gzip_step(gzip, start));
    evidence = weigh((Bytes){start->items, start->count});
  }
  *is_own = is_convincing(evidence, gzip->state == GZIP_ENDED);
  return SQLITE_OK;
}

int pprof_recognizes(const Head *head, bool *is_own) {
  Bytes bytes = {(const uint8_t *)head->text, head->size};
  if (!gzip_starts(bytes)) {
    *is_own = is_convincing(weigh(bytes), head->is_whole);
    return SQLITE_OK;
  }
  Gzip gzip;
  Buffer start = {0};
  int rc = gzip_open(&gzip, bytes);
  if (!rc) rc = weigh_packed(&gzip, &start, is_own);
  gzip_close(&gzip);
  array_free(&start);
  return rc;
}
