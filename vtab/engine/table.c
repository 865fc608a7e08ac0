#include "vtab/engine/table.h"

static const void *field(const At *at) { return (const char *)at_item(at) + at->column->parameter; }

Cell get_row_id(const At *at) { return cell_integer(at->row); }
Cell get_constant(const At *at) { return cell_integer((int64_t)at->column->parameter); }

Cell get_null(const At *at) {
  (void)at;
  return cell_null();
}

Cell get_field_id(const At *at) { return cell_id(*(const uint32_t *)field(at)); }
Cell get_field_int32(const At *at) { return cell_integer(*(const int32_t *)field(at)); }
Cell get_field_optional(const At *at) { return cell_optional(*(const int64_t *)field(at)); }
Cell get_field_bits(const At *at) { return cell_integer(*(const int64_t *)field(at)); }
Cell get_field_bool(const At *at) { return cell_integer(*(const bool *)field(at)); }
Cell get_field_real(const At *at) { return cell_real(*(const double *)field(at)); }
Cell get_field_weight(const At *at) { return cell_weight(*(const Weight *)field(at)); }
Cell get_field_text(const At *at) { return cell_text(*(const char *const *)field(at)); }

Cell value_cell(sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) return cell_integer(sqlite3_value_int64(value));
  if (type == SQLITE_FLOAT) return cell_real(sqlite3_value_double(value));
  if (type == SQLITE_NULL) return cell_null();
  const void *bytes = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
  uint32_t size = (uint32_t)sqlite3_value_bytes(value);
  if (!bytes && (type == SQLITE_TEXT || size)) return cell_no_memory();
  return (Cell){type == SQLITE_TEXT ? CELL_SIZED_TEXT : CELL_BLOB, size, .text = bytes ? bytes : ""};
}

void table_retain(const Table *table) {
  if (table && table->references) ++*table->references;
}

void table_release(const Table *table) {
  if (table && table->references && !--*table->references) table->destroy(table);
}
