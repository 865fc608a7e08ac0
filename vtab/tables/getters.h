/* Getters that several tables share. A getter's name says what its row number means: get_event_unit takes an event's
 * id, for example. A column of another table converts its own row to that id with `via`. */
#pragma once

#include "vtab/analysis/selection.h"
#include "vtab/analysis/stack_text.h"
#include "vtab/engine/table.h"
#include "vtab/profile/profile.h"

static inline const Profile *rows_profile(const Rows *rows) { return rows->dataset.data; }
static inline const Model *rows_model(const Rows *rows) { return &rows_profile(rows)->model; }
static inline const Profile *profile_at(const At *at) { return at->dataset; }
static inline const Model *model_at(const At *at) { return &profile_at(at)->model; }

/* Calls selection_decode on the table's argument of that number. */
int rows_selection(const Rows *rows, int argument, Selection *storage, Selection **selection);

/* NULL if the sample does not have it. */
Cell cell_sample_field(const Model *model, uint32_t sample, SampleField field);

Cell get_sample_ts(const At *at);
Cell get_sample_cpu(const At *at);
Cell get_sample_comm(const At *at);
Cell get_sample_field(const At *at); /* the field is the column's `parameter` */

Cell get_event_unit(const At *at);
Cell get_event_label(const At *at);
Cell get_event_group(const At *at);

Cell get_thread_tid(const At *at);
Cell get_thread_upid(const At *at);
Cell get_thread_is_idle(const At *at);

void prefetch_callsite(const At *at);

/* These need STAGE_USER_STACKS. */
Cell get_callsite_module(const At *at);
Cell get_callsite_user_function(const At *at);

/* This needs STAGE_STACKS. */
Cell get_callsite_function(const At *at);

/* These need STAGE_STACKS too, and the table's state must be a StackSpeller. */
Cell get_callsite_stack(const At *at);
Cell get_callsite_stack_hash(const At *at);
void prefetch_callsite_stack(const At *at);
void clear_speller(void *state);

/* These need STAGE_LINES. */
Cell get_callsite_source_file(const At *at);
Cell get_callsite_line(const At *at);

static inline Cell cell_source_file(const SourceLine *source) { return cell_text(source ? source->file : NULL); }
static inline Cell cell_line(const SourceLine *source) { return cell_id(source ? source->line : NO_ID); }

/* Gives "file:line", with the file's base name. */
Cell cell_source(Rows *rows, const SourceLine *source);

/* The six figures of a report, for a type of row that has the tallies `self` and `total`. */
// clang-format off
#define FIGURE_COLUMNS(Row, get_self_pct, get_total_pct)           \
  {"self_samples", "INTEGER", FIELD(Row, self.samples), COMMON},   \
  {"self_period", "INTEGER", FIELD(Row, self.period), COMMON},     \
  {"self_pct", "REAL", get_self_pct, .flags = COMMON},             \
  {"total_samples", "INTEGER", FIELD(Row, total.samples), COMMON}, \
  {"total_period", "INTEGER", FIELD(Row, total.period), COMMON},   \
  {"total_pct", "REAL", get_total_pct, .flags = COMMON}
// clang-format on
