#include "ext/export/firefox/columns.h"

#include "ext/export/export.h"

int columns_add_row(Columns *table, const JsonValue *row, size_t count, Budget *budget) {
  for (size_t i = 0; i < count; i++) {
    Buffer *column = &table->columns[i];
    uint32_t before = column->count;
    if (table->length) TRY(array_push(column, ','));
    TRY(json_put_value(column, row[i]));
    budget->size += column->count - before;
  }
  table->length++;
  TRY(job_poll_at(budget->job, budget->rows++));
  return export_check_size(budget->size, budget->job);
}

static int put_constants(JsonValue value, uint32_t count, Buffer *out, Job *job) {
  for (uint32_t row = 0; row < count; row++) {
    TRY(job_poll_at(job, row));
    if (row) TRY(array_push(out, ','));
    TRY(json_put_value(out, value));
  }
  return SQLITE_OK;
}

int columns_put(const Columns *table, const JsonMember *layout, Buffer *out, Job *job) {
  const Buffer *column = table->columns;
  for (const JsonMember *member = layout; member->name; member++) {
    bool is_constant = member->value.kind != JSON_NULL;
    TRY(export_check_size(out->count + (is_constant ? table->length * (member->value.size + 1) : column->count), job));
    TRY(buffer_format(out, "\"%s\":[", member->name));
    TRY(is_constant ? put_constants(member->value, table->length, out, job)
                    : buffer_append(out, column->items, column->count));
    TRY(json_put(out, "],"));
    column += !is_constant;
  }
  return json_put_members(out, JSON_MEMBERS({"length", json_integer(table->length)}));
}

int columns_put_array(const Columns *table, Buffer *out) {
  TRY(json_put(out, "["));
  TRY(buffer_append(out, table->columns->items, table->columns->count));
  return json_put(out, "]");
}

void columns_free(Columns *table) {
  for (size_t i = 0; i < MAX_COLUMNS; i++) array_free(&table->columns[i]);
}
