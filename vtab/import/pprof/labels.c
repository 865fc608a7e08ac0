#include "vtab/import/pprof/labels.h"

#include <stdlib.h>

#include "vtab/model/trace_json.h"

enum { LABEL_COST = 32, UNKNOWN_ID = -1 };

#define UNIT_SUFFIX "_unit"

static size_t length_of(const char *text) { return text ? strlen(text) : 0; }

static int add_label(PprofLabels *labels, const WireField *field) {
  PprofFile *file = labels->file;
  uint64_t values[LABEL_FIELDS];
  if (field->type != WIRE_BYTES || !wire_read_numbers(field->bytes, values, LABEL_FIELDS))
    return pprof_fail_as_damaged(file, "a label is malformed");
  PprofLabel label = {.number = (int64_t)values[LABEL_NUMBER], labels->list.count};
  TRY(pprof_text(file, values[LABEL_KEY], &label.key));
  TRY(pprof_text(file, values[LABEL_TEXT], &label.text));
  TRY(pprof_text(file, values[LABEL_UNIT], &label.unit));
  if (!label.key) label.key = "";
  if (!label.text && values[LABEL_TEXT]) label.text = "";
  if (label.text || (label.unit && !strcmp(label.unit, "unit"))) label.unit = NULL; /* pprof's word for none */
  TRY(pprof_spend(file, LABEL_COST + length_of(label.key) + length_of(label.text) + length_of(label.unit)));
  return array_push(&labels->list, label);
}

static int compare_keys(const void *a, const void *b) {
  return strcmp(((const PprofLabel *)a)->key, ((const PprofLabel *)b)->key);
}

static int compare_labels(const void *a, const void *b) {
  int order = compare_keys(a, b);
  return order ? order : COMPARE(((const PprofLabel *)a)->position, ((const PprofLabel *)b)->position);
}

/* The first label with this key, or NULL. */
static const PprofLabel *find_label(const PprofLabels *labels, const char *key) {
  if (!labels->list.count) return NULL;
  const PprofLabel *first = labels->list.items;
  const PprofLabel *found = bsearch(&(PprofLabel){key}, first, labels->list.count, sizeof *first, compare_keys);
  while (found && found > first && found[-1].key == found->key) found--;
  return found;
}

static int append(Buffer *json, const char *text) { return buffer_append(json, text, strlen(text)); }

static int append_text(Buffer *json, const char *text) {
  return text ? trace_json_append_text(json, text, strlen(text)) : append(json, "null");
}

static int append_value(Buffer *json, const PprofLabel *label) {
  if (label->text) return append_text(json, label->text);
  return append(json, sqlite3_snprintf(24, (char[24]){0}, "%lld", (long long)label->number));
}

static int append_unit(Buffer *json, const PprofLabel *label) { return append_text(json, label->unit); }

/* Appends the `count` labels that share a key as one member. Its value is a list if there are several. */
static int append_member(Buffer *json, const char *key, const PprofLabel *run, uint32_t count,
                         int (*append_item)(Buffer *, const PprofLabel *)) {
  TRY(append(json, json->count ? "," : "{"));
  TRY(append_text(json, key));
  TRY(append(json, count > 1 ? ":[" : ":"));
  for (uint32_t i = 0; i < count; i++) {
    if (i) TRY(append(json, ","));
    TRY(append_item(json, &run[i]));
  }
  return count > 1 ? append(json, "]") : SQLITE_OK;
}

static int append_units(PprofLabels *labels, const PprofLabel *run, uint32_t count) {
  char *key = sqlite3_mprintf("%s" UNIT_SUFFIX, run->key);
  if (!key) return SQLITE_NOMEM;
  int rc = find_label(labels, key) ? SQLITE_OK : append_member(&labels->json, key, run, count, append_unit);
  sqlite3_free(key);
  return rc;
}

static int write_json(PprofLabels *labels) {
  labels->json.count = 0;
  for (uint32_t first = 0, count; first < labels->list.count; first += count) {
    const PprofLabel *run = &labels->list.items[first];
    bool has_unit = false;
    for (count = 0; first + count < labels->list.count && !compare_keys(&run[count], run); count++)
      has_unit |= run[count].unit != NULL;
    TRY(append_member(&labels->json, run->key, run, count, append_value));
    if (has_unit) TRY(append_units(labels, run, count));
  }
  return labels->json.count ? append(&labels->json, "}") : SQLITE_OK;
}

static const char *find_name(const PprofLabels *labels, const char *key) {
  const PprofLabel *label = find_label(labels, key);
  return label && length_of(label->text) ? label->text : NULL;
}

/* Reads a pid or tid; NO_VALUE if there is none. Go's labels are always text, so a text of digits counts too. */
static int64_t find_id(const PprofLabels *labels, const char *key) {
  const PprofLabel *label = find_label(labels, key);
  if (!label || (label->text && (!*label->text || label->text[strspn(label->text, "0123456789")]))) return NO_VALUE;
  int64_t id = label->text ? strtoll(label->text, NULL, 10) : label->number;
  return id >= UNKNOWN_ID && id <= INT32_MAX ? id : NO_VALUE;
}

typedef struct {
  int64_t pid, tid; /* or NO_VALUE */
  const char *comm, *process;
} Owner;

static int add_context(const PprofLabels *labels, Owner owner, uint32_t *context) {
  Builder *builder = labels->file->import->builder;
  if (owner.tid == 0 && owner.pid != 0) owner.tid = NO_VALUE; /* that thread would be the idle task */
  if (owner.pid == NO_VALUE && owner.tid == NO_VALUE) {
    *context = builder->model->contexts.count;
    return builder_append_chunked(builder, contexts, (Context){NO_ID, labels->file_id, .comm = owner.comm});
  }
  Task task = {labels->run, (int32_t)MAX(owner.pid, UNKNOWN_ID), (int32_t)MAX(owner.tid, UNKNOWN_ID), NO_VALUE};
  TRY(builder_rename(builder, task, owner.comm, false));
  TRY(builder_find_context(builder, labels->file_id, &task, context));
  task.tid = task.pid; /* a process has the last name of its main thread */
  return owner.process ? builder_rename(builder, task, owner.process, false) : SQLITE_OK;
}

int pprof_labels_read(PprofLabels *labels, Bytes sample, uint32_t *context) {
  labels->list.count = 0;
  for (WireField field; wire_next(&sample, &field);) {
    if (field.number == SAMPLE_LABEL) TRY(add_label(labels, &field));
  }
  array_sort(&labels->list, compare_labels);
  TRY(write_json(labels));
  Owner owner = {find_id(labels, "pid"), find_id(labels, "tid"), find_name(labels, "comm"),
                 find_name(labels, "process")};
  uint64_t identity[] = {(uint64_t)owner.pid, (uint64_t)owner.tid, (uintptr_t)owner.comm, (uintptr_t)owner.process};
  Key key = key_of_bytes(identity, sizeof identity);
  if ((*context = map_get(&labels->contexts, key)) != NO_ID) return SQLITE_OK;
  TRY(add_context(labels, owner, context));
  return map_put(&labels->contexts, key, *context);
}

void pprof_labels_free(PprofLabels *labels) {
  array_free(&labels->list);
  map_free(&labels->contexts);
  array_free(&labels->json);
}
