/* perf_branch, the recorded branches, and perf_stream, their hot sequences. */
#include "vtab/tables/branch_tables.h"

#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

int open_branches(Rows *rows) {
  const Model *model = rows_model(rows);
  BranchRows *branches = rows->state;
  if (!model->samples.branches.values.count) return SQLITE_OK;
  if (!(branches->first_row = items_new_filled(model->samples.count + 1, sizeof(uint32_t), 0))) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < model->samples.count; i++) {
    if (branch_count(model, i) >= NO_ID - rows->count)
      return job_fail(rows->job, "perf_branch would have more than %u rows, which is the limit; use perf_stream",
                      NO_ID - 1);
    branches->first_row[i + 1] = rows->count += branch_count(model, i);
  }
  return SQLITE_OK;
}

void clear_branches(void *state) { sqlite3_free(((BranchRows *)state)->first_row); }

static uint32_t to_sample(const At *at) {
  BranchRows *branches = at->rows->state;
  if (at->row < branches->first_row[branches->sample] || at->row >= branches->first_row[branches->sample + 1])
    branches->sample = run_holding(branches->first_row, model_at(at)->samples.count, at->row);
  return branches->sample;
}

static uint32_t position_of(const At *at) {
  return at->row - ((const BranchRows *)at->rows->state)->first_row[to_sample(at)];
}
static Branch branch_of(const At *at) { return branch_at(model_at(at), to_sample(at), position_of(at)); }
uint32_t branch_to_source_frame(const At *at) { return branch_of(at).from; }
uint32_t branch_to_target_frame(const At *at) { return branch_of(at).to; }

static Cell get_position(const At *at) { return cell_integer(position_of(at)); }
static Cell get_cycles(const At *at) { return branch_of(at).cycles ? cell_integer(branch_of(at).cycles) : cell_null(); }
static Cell get_type(const At *at) { return cell_text(branch_type_name(branch_of(at).type)); }

static Cell get_mispredicted(const At *at) {
  return branch_of(at).mispredicted < 0 ? cell_null() : cell_integer(branch_of(at).mispredicted);
}

static Cell get_frame_address(const At *at) { return cell_integer((int64_t)frame_address(model_at(at), at->row)); }

static Cell get_frame_function(const At *at) {
  StackWalk walk = stack_walk_at(&profile_at(at)->stacks, at->row);
  return cell_text(function_name(stack_walk_function(&walk)));
}

static Cell get_frame_source(const At *at) {
  return cell_source(at->rows, frame_source(&profile_at(at)->lines, at->row));
}

static const Column branch_columns[] = {
    {"sample_id", "INTEGER", get_row_id, .flags = SORTED, .via = to_sample, .rows_per_key = 32},
    {"position", "INTEGER", get_position, .flags = COMMON},
    {"from_ip", "INTEGER", get_frame_address, .via = branch_to_source_frame},
    {"to_ip", "INTEGER", get_frame_address, .via = branch_to_target_frame},
    {"from_function", "TEXT", get_frame_function, .needs = STAGE_STACKS, .via = branch_to_source_frame},
    {"to_function", "TEXT", get_frame_function, .needs = STAGE_STACKS, .via = branch_to_target_frame},
    {"from_source", "TEXT", get_frame_source, .needs = STAGE_LINES, .via = branch_to_source_frame},
    {"to_source", "TEXT", get_frame_source, .needs = STAGE_LINES, .via = branch_to_target_frame},
    {"cycles", "INTEGER", get_cycles, .flags = COMMON},
    {"mispredicted", "INTEGER", get_mispredicted, .flags = COMMON},
    {"type", "TEXT", get_type, .flags = COMMON},
    {0},
};
const Table branch_table = {"perf_branch", branch_columns,     STAGE_SAMPLES, 10000000,
                            open_branches, sizeof(BranchRows), clear_branches};

int open_streams(Rows *rows) {
  Selection storage, *selection;
  TRY(rows_selection(rows, 0, &storage, &selection));
  Streams *streams = rows->state;
  *streams = (Streams){&rows_profile(rows)->stacks, &rows_profile(rows)->shown, BY_LINE};
  TRY(streams_build(streams, selection, rows->job));
  return rows_use_array(rows, &streams->list);
}

void clear_streams(void *state) { streams_free(state); }

static const Stream *stream_of(const At *at) { return at_item(at); }
static uint32_t to_event(const At *at) { return stream_of(at)->event; }

static Cell get_kind(const At *at) {
  return cell_text(stream_has_branches(at->rows->state, stream_of(at)) ? "branches" : "stack");
}
Cell get_stream_hits_pct(const At *at) {
  return cell_percent(stream_of(at)->tally.period, stream_of(at)->event_period);
}

Cell get_stream_text(const At *at) {
  return cell_scratch(at->rows, stream_text(at->rows->state, stream_of(at), &at->rows->scratch));
}

static const Column stream_columns[] = {
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = to_event},
    {"event_id", "INTEGER", FIELD(Stream, event), SORTED | COMMON},
    {"rank", "INTEGER", FIELD(Stream, rank)},
    {"kind", "TEXT", get_kind, .flags = COMMON},
    {"stream", "TEXT", get_stream_text},
    {"hits", "INTEGER", FIELD(Stream, tally.samples), COMMON},
    {"period", "INTEGER", FIELD(Stream, tally.period), COMMON},
    {"hits_pct", "REAL", get_stream_hits_pct, .flags = COMMON},
    {"cycles", "REAL", FIELD(Stream, cycles), COMMON},
    {0},
};
const Table stream_table = {"perf_stream",   stream_columns, STAGE_STACKS | STAGE_LINES, 30000, open_streams,
                            sizeof(Streams), clear_streams,  .arguments = {"selection"}};
