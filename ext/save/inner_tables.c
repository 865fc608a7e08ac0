#include "ext/save/inner_tables.h"

#include "ext/save/placement_tables.h"
#include "ext/save/tree_layout.h"
#include "vtab/tables/branch_tables.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static int open_events(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->events); }

static const Column event_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"identity", "TEXT", FIELD(Event, identity)},
    {"has_history", "INTEGER", FIELD(Event, has_history)},
    {0},
};

static int open_functions(Rows *rows) { return rows_use_array(rows, &rows_profile(rows)->stacks.functions); }

static const Column function_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"name", "TEXT", FIELD(Function, name)},
    {"module", "TEXT", FIELD(Function, module)},
    {"file", "TEXT", FIELD(Function, file)},
    {"symbol", "TEXT", FIELD(Function, symbol)},
    {"start", "INTEGER", FIELD(Function, start)},
    {"end", "INTEGER", FIELD(Function, end)},
    {0},
};

typedef struct {
  StackWalk walk;
  uint32_t frame, position;
} StepRow;

static int open_steps(Rows *rows) {
  const Profile *profile = rows_profile(rows);
  ARRAY(StepRow) steps = {0};
  int rc = SQLITE_OK;
  for (uint32_t i = 0; !rc && i < profile->model.frames.count; i++) {
    StepRow step = {stack_walk_at(&profile->stacks, i), i};
    for (bool more = true; !rc && more; more = stack_walk_next(&step.walk), step.position++)
      rc = array_push(&steps, step);
  }
  (void)rows_take_array(rows, &steps);
  return rc;
}

static const StackWalk *walk_of(const At *at) { return at_item(at); }
static Cell get_function(const At *at) { return cell_text(function_name(stack_walk_function(walk_of(at)))); }
static Cell get_module(const At *at) { return cell_text(stack_walk_function(walk_of(at))->module); }
static Cell get_is_kernel(const At *at) { return cell_integer(stack_walk_in_kernel(walk_of(at))); }
static Cell get_source_file(const At *at) { return cell_source_file(stack_walk_source(walk_of(at))); }
static Cell get_line(const At *at) { return cell_line(stack_walk_source(walk_of(at))); }
static Cell get_source(const At *at) { return cell_source(at->rows, stack_walk_source(walk_of(at))); }
static Cell get_address(const At *at) { return cell_integer((int64_t)frame_address(model_at(at), walk_of(at)->frame)); }
static Cell get_offset(const At *at) { return cell_integer((int64_t)stream_offset(model_at(at), walk_of(at)->frame)); }

static Cell get_in_stack(const At *at) {
  const char *mark = stack_walk_in_kernel(walk_of(at)) ? KERNEL_MARK : "";
  at->rows->scratch.count = 0;
  return cell_scratch(at->rows, buffer_format(&at->rows->scratch, "%s%s", stack_walk_label(walk_of(at))->text, mark));
}

static Cell get_in_stream(const At *at) {
  at->rows->scratch.count = 0;
  return cell_scratch(at->rows, stream_append_step(&(Streams){walk_of(at)->stacks, .detail = BY_LINE}, *walk_of(at),
                                                   &at->rows->scratch));
}

static const Column step_columns[] = {
    {"frame_id", "INTEGER", FIELD(StepRow, frame)},
    {"position", "INTEGER", FIELD(StepRow, position)},
    {"function_id", "INTEGER", FIELD(StepRow, walk.function)},
    {"function", "TEXT", get_function},
    {"module", "TEXT", get_module},
    {"is_kernel", "INTEGER", get_is_kernel},
    {"source_file", "TEXT", get_source_file},
    {"line", "INTEGER", get_line},
    {"address", "INTEGER", get_address},
    {"offset", "INTEGER", get_offset},
    {"source", "TEXT", get_source},
    {"in_stack", "TEXT", get_in_stack},
    {"in_stream", "TEXT", get_in_stream},
    {0},
};

static const TreeLayout *layout_of(const Rows *rows) { return rows->host; }
static int open_callsites(Rows *rows) { return rows_use_array(rows, &layout_of(rows)->callsites); }
static Cell get_stack_hash(const At *at) { return cell_integer((int64_t)layout_of(at->rows)->hashes[at->row]); }

static const Column callsite_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"frame_id", "INTEGER", FIELD(CallsiteRow, frame)},
    {"depth", "INTEGER", FIELD(CallsiteRow, depth)},
    {"run", "INTEGER", FIELD(CallsiteRow, run)},
    {"user_frame_id", "INTEGER", FIELD(CallsiteRow, user_frame)},
    {"stack_hash", "INTEGER", get_stack_hash},
    {0},
};

static int open_runs(Rows *rows) { return rows_use_array(rows, &layout_of(rows)->runs); }

static const Column run_columns[] = {
    {"run", "INTEGER", FIELD(RunRow, run)},
    {"above", "INTEGER", FIELD(RunRow, above)},
    {"last", "INTEGER", FIELD(RunRow, last)},
    {0},
};

static int open_stacks(Rows *rows) {
  ((StackSpeller *)rows->state)->expects_repeats = true; /* the texts differ, but their beginnings repeat */
  return rows_use_array(rows, &layout_of(rows)->sampled);
}

static uint32_t stack_to_callsite(const At *at) { return *(const uint32_t *)at_item(at); }

static const Column stack_columns[] = {
    {"stack_hash", "INTEGER", get_stack_hash, .via = stack_to_callsite},
    {"stack", "TEXT", get_callsite_stack, .via = stack_to_callsite, .prefetch = prefetch_callsite},
    {0},
};

static const Column branch_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"from_frame_id", "INTEGER", get_row_id, .via = branch_to_source_frame},
    {"to_frame_id", "INTEGER", get_row_id, .via = branch_to_target_frame},
    {0},
};

static const Stream *stream_of(const At *at) { return at_item(at); }
static Cell get_callsite(const At *at) { return cell_id(sample_callsite(model_at(at), stream_of(at)->sample)); }

static Cell get_branches(const At *at) {
  return stream_has_branches(at->rows->state, stream_of(at)) ? get_stream_text(at) : cell_null();
}

static const Column stream_columns[] = {
    {"event_id", "INTEGER", FIELD(Stream, event)},
    {"rank", "INTEGER", FIELD(Stream, rank)},
    {"branches", "TEXT", get_branches},
    {"callsite_id", "INTEGER", get_callsite},
    {"hits", "INTEGER", FIELD(Stream, tally.samples)},
    {"period", "INTEGER", FIELD(Stream, tally.period)},
    {"hits_pct", "REAL", get_stream_hits_pct},
    {"cycles", "REAL", FIELD(Stream, cycles)},
    {0},
};

static int open_files(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->files); }

static const Column file_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"run", "INTEGER", FIELD(File, run)},
    {"wall_clock_ns", "INTEGER", FIELD(File, wall_clock_ns)},
    {"sample_clock_ns", "INTEGER", FIELD(File, sample_clock_ns)},
    {0},
};

static int open_execs(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->execs); }

static const Column exec_columns[] = {
    {"ts", "INTEGER", FIELD(Exec, ts)},
    {"upid", "INTEGER", FIELD(Exec, upid)},
    {0},
};

static int open_losses(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->losses); }

static const Column loss_columns[] = {
    {"file_id", "INTEGER", FIELD(Loss, file)},
    {"since", "INTEGER", FIELD(Loss, since)},
    {"until", "INTEGER", FIELD(Loss, until)},
    {0},
};

static int open_mappings(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->mappings); }

static const Column mapping_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"protection", "INTEGER", FIELD(Mapping, protection)},
    {"device", "INTEGER", FIELD(Mapping, device)},
    {"inode", "INTEGER", FIELD(Mapping, inode)},
    {0},
};

static int open_threads(Rows *rows) { return rows_use_array(rows, &rows_profile(rows)->scheduling.threads.list); }

static const Column thread_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"owner_since", "INTEGER", FIELD(Thread, owner_since)},
    {"is_outsider", "INTEGER", FIELD(Thread, is_outsider)},
    {0},
};

static int open_states(Rows *rows) { return rows_use_chunked(rows, &rows_profile(rows)->scheduling.schedule->states); }

static const Column state_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"is_creation", "INTEGER", FIELD(ThreadState, is_creation), UNINDEXED},
    {0},
};

static int open_samples(Rows *rows) { return sample_table.open(rows); }
static Cell get_file_id(const At *at) { return cell_integer(sample_context(model_at(at), at->row)->file); }

#define SAMPLE_FIELD_COLUMN(id, name, ...) {name, "INTEGER", get_sample_field, FIELD_##id},

static const Column sample_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"file_id", "INTEGER", get_file_id},
    SAMPLE_FIELDS(SAMPLE_FIELD_COLUMN){0},
};

const Table inner_callsite_table = {"callsite", callsite_columns, .open = open_callsites};
const Table inner_run_table = {"run", run_columns, .open = open_runs};

const Table *const inner_tables[] = {
    &socket_table,
    &namespace_table,
    &(const Table){"file", file_columns, .open = open_files},
    &(const Table){"exec", exec_columns, .open = open_execs},
    &(const Table){"loss", loss_columns, .open = open_losses},
    &(const Table){"mapping", mapping_columns, .open = open_mappings},
    &(const Table){"owner", thread_columns, .open = open_threads},
    &(const Table){"state", state_columns, .open = open_states},
    &(const Table){"sample", sample_columns, .open = open_samples},
    &(const Table){"event", event_columns, .open = open_events},
    &(const Table){"function", function_columns, .open = open_functions},
    &(const Table){"step", step_columns, .open = open_steps},
    &inner_callsite_table,
    &inner_run_table,
    &(const Table){"stack", stack_columns, .open = open_stacks, sizeof(StackSpeller), clear_speller},
    &(const Table){"branch", branch_columns, .open = open_branches, sizeof(BranchRows), clear_branches},
    &(const Table){"stream", stream_columns, .open = open_streams, sizeof(Streams), clear_streams},
    NULL,
};
