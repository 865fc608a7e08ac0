#include "vtab/model/sample_fields.h"

#define SAMPLE_FIELD_LAYOUT(id, ...) {__VA_ARGS__},
const FieldLayout sample_fields[FIELD_COUNT] = {SAMPLE_FIELDS(SAMPLE_FIELD_LAYOUT)};
