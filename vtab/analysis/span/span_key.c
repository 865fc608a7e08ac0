#include "vtab/analysis/span/span_key.h"

#include "vtab/model/trace_json.h"

static const char blanks[] = " \t\r\n";

static char *trimmed(char *text) {
  text += strspn(text, blanks);
  for (size_t size = strlen(text); size && strchr(blanks, text[size - 1]);) text[--size] = '\0';
  return text;
}

int span_key_parse(SpanKey *key, const char *list, Job *job) {
  if (!(key->text = sqlite3_mprintf("%s", list))) return SQLITE_NOMEM;
  for (char *rest = key->text; rest;) {
    const char *name = trimmed(strsep(&rest, ","));
    if (!*name || key->count == MOST_KEY_FIELDS) {
      return job_fail(job, "perf_span cannot use the key '%s'; list 1 to %d fields with commas, as in 'dev,sector'",
                      list, MOST_KEY_FIELDS);
    }
    key->names[key->count++] = strcmp(name, "tid") ? name : NULL;
  }
  return SQLITE_OK;
}

void span_key_free(SpanKey *key) {
  sqlite3_free(key->text);
  array_free(&key->scratch);
}

/* Gives the thread's tid in the root pid namespace, from the payload; or 0. */
static uint64_t traced_tid(const Model *model, uint32_t sample) {
  int64_t tid = trace_number_named(sample_sampler(model, sample)->format, sample_payload(model, sample), "common_pid");
  return (uint64_t)MAX(tid, 0);
}

/* One utid stands for every CPU's idle task and for the threads outside perf's pid namespace, and another for all
 * exiting threads. Those are told apart by the payload's tid, or else by the CPU. */
static Key key_of_thread(const Model *model, uint32_t sample) {
  uint32_t utid = sample_context(model, sample)->utid;
  if (utid != NO_ID && !model->threads.items[utid].is_idle && model->threads.items[utid].tid != EXITED_TID)
    return (Key){utid};
  uint64_t tid = traced_tid(model, sample);
  return tid ? (Key){tid, 1} : (Key){sample_cpu(model, sample), 2};
}

static int fail_for_field(const Model *model, uint32_t sample, const char *name, Job *job) {
  return job_fail(job,
                  "perf_span found no field '%s' in the event '%s'; a key takes tid, and the names that "
                  "perf_script.fields has for both events",
                  name, model->events.items[sample_event(model, sample)].label);
}

static int hash_traced(SpanKey *key, const TraceField *field, Bytes payload, Key *hash, bool *is_whole) {
  Bytes value = trace_field_bytes(field, payload);
  *is_whole &= !value.failed;
  if (!field->is_text && !field->item_size) {
    *hash = (Key){(uint64_t)trace_number(&value, field->size, field->is_signed)};
    return SQLITE_OK;
  }
  key->scratch.count = 0;
  TRY(trace_json_append_field(&key->scratch, field, payload));
  *hash = key_of_bytes(key->scratch.items, key->scratch.count);
  return SQLITE_OK;
}

static void follow_format(KeyLayout *layout, const SpanKey *key, const TraceFormat *format) {
  layout->format = format;
  for (uint32_t i = 0; i < key->count; i++)
    layout->fields[i] = format && key->names[i] ? trace_field_find(format, key->names[i]) : NULL;
}

int span_key_hash(SpanKey *key, KeyLayout *layout, const Model *model, uint32_t sample, Key *hash, bool *is_whole,
                  Job *job) {
  const TraceFormat *format = sample_sampler(model, sample)->format;
  if (layout->format != format) follow_format(layout, key, format);
  Bytes payload = sample_payload(model, sample);
  *hash = (Key){sample_file(model, sample)->run};
  if (!key->count) *hash = key_join(*hash, key_of_thread(model, sample));
  for (uint32_t i = 0; i < key->count; i++) {
    Key part;
    if (!key->names[i]) {
      part = key_of_thread(model, sample);
    } else if (format) {
      if (!layout->fields[i] || !payload.left) return fail_for_field(model, sample, key->names[i], job);
      TRY(hash_traced(key, layout->fields[i], payload, &part, is_whole));
    } else {
      Bytes value = trace_json_member(payload, key->names[i]);
      if (!value.left) return fail_for_field(model, sample, key->names[i], job);
      *is_whole &= *value.at != 'n'; /* null */
      part = key_of_bytes(value.at, value.left);
    }
    *hash = key_join(*hash, part);
  }
  return SQLITE_OK;
}

static int append_value(Buffer *json, const Model *model, uint32_t sample, const char *name) {
  if (!name) {
    uint32_t utid = sample_context(model, sample)->utid;
    return utid == NO_ID ? buffer_format(json, "null") : buffer_format(json, "%d", model->threads.items[utid].tid);
  }
  const TraceFormat *format = sample_sampler(model, sample)->format;
  if (format) return trace_json_append_field(json, trace_field_find(format, name), sample_payload(model, sample));
  Bytes value = trace_json_member(sample_payload(model, sample), name);
  return buffer_append(json, value.at, value.left);
}

int span_key_json(const SpanKey *key, const Model *model, uint32_t sample, Buffer *json) {
  json->count = 0;
  for (uint32_t i = 0; i < key->count; i++) {
    TRY(array_push(json, i ? ',' : '['));
    TRY(append_value(json, model, sample, key->names[i]));
  }
  return array_push(json, ']');
}
