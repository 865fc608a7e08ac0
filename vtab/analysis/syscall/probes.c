#include "vtab/analysis/syscall/probes.h"

/* Kernels before 4.6 call the field "nr". */
static const TraceField *number_of_one_call(const TraceFormat *format) {
  const TraceField *field = trace_field_find(format, "__syscall_nr");
  return field ? field : trace_field_find(format, "nr");
}

Probe probe_of(const Sampler *sampler) {
  static const struct {
    ProbeSide side;
    const char *of_all, *prefix_of_one;
  } sides[] = {{PROBE_ENTER, "raw_syscalls:sys_enter", "syscalls:sys_enter_"},
               {PROBE_EXIT, "raw_syscalls:sys_exit", "syscalls:sys_exit_"}};
  const TraceFormat *format = sampler->format;
  for (size_t i = 0; format && i < COUNT_OF(sides); i++) {
    if (!strcmp(format->name, sides[i].of_all))
      return (Probe){sides[i].side, NULL, trace_field_find(format, "id"), trace_field_find(format, "ret")};
    if (text_starts_with(format->name, sides[i].prefix_of_one))
      return (Probe){sides[i].side, format->name + strlen(sides[i].prefix_of_one), number_of_one_call(format),
                     trace_field_find(format, "ret")};
  }
  return (Probe){PROBE_NONE};
}

/* The value is written as signed even if its field is unsigned, as in perf_script.fields. */
static int append_argument(Buffer *json, int64_t value) {
  char text[24];
  sqlite3_snprintf(sizeof text, text, json->count > 1 ? ",%lld" : "%lld", (long long)value);
  return buffer_append(json, text, strlen(text));
}

static int append_registers(Buffer *json, const TraceField *field, Bytes payload, bool *is_whole) {
  if (!field || !field->item_size) return SQLITE_OK;
  Bytes values = trace_field_bytes(field, payload);
  *is_whole = !values.failed;
  while (*is_whole && values.left >= field->item_size)
    TRY(append_argument(json, trace_number(&values, field->item_size, field->is_signed)));
  return SQLITE_OK;
}

/* The arguments are the fields after the call's number. Newer kernels append copies of the data that some point to,
 * which are left out. */
static int append_parameters(Buffer *json, const TraceFormat *format, Bytes payload, bool *is_whole) {
  const TraceField *field = number_of_one_call(format);
  *is_whole = field != NULL;
  while (*is_whole && ++field < format->fields.items + format->fields.count && field->place == FIELD_IN_PLACE) {
    Bytes value = trace_field_bytes(field, payload);
    *is_whole = !value.failed;
    TRY(append_argument(json, trace_number(&value, field->size, field->is_signed)));
  }
  return SQLITE_OK;
}

int probe_arguments(const Model *model, uint32_t sample, Buffer *json) {
  const TraceFormat *format = sample_sampler(model, sample)->format;
  Bytes payload = sample_payload(model, sample);
  bool is_whole = false;
  json->count = 0;
  TRY(buffer_append(json, "[", 1));
  TRY(text_starts_with(format->name, "raw_")
          ? append_registers(json, trace_field_find(format, "args"), payload, &is_whole)
          : append_parameters(json, format, payload, &is_whole));
  if (is_whole) return buffer_append(json, "]", 1);
  json->count = 0;
  return SQLITE_OK;
}
