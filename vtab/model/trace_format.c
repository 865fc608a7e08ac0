#include "vtab/model/trace_format.h"

const TraceField *trace_field_find(const TraceFormat *format, const char *name) {
  for (uint32_t i = 0; i < format->fields.count; i++) {
    if (!strcmp(format->fields.items[i].name, name)) return &format->fields.items[i];
  }
  return NULL;
}
