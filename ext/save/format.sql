-- Format 2 of the saved file. Every later release must read it: see docs/saving.md before you change it.
-- It runs after the plain tables have been copied. live_NAME is the profile's table NAME.

CREATE TABLE _event(id INTEGER PRIMARY KEY, identity TEXT, has_history INTEGER);
INSERT INTO _event SELECT * FROM live_event;

CREATE TABLE _function(id INTEGER PRIMARY KEY, name TEXT, module TEXT, file TEXT, symbol TEXT);
INSERT INTO _function SELECT id, name, module, file, symbol FROM live_function;

-- The functions at a frame. Position 0 is the innermost, and without inlines=1 the only one.
CREATE TABLE _step(
  frame_id INTEGER, position INTEGER, function_id INTEGER, function TEXT, module TEXT, is_kernel INTEGER,
  source_file TEXT, line INTEGER, address INTEGER, offset INTEGER, source TEXT, in_stack TEXT, in_stream TEXT,
  PRIMARY KEY (frame_id, position)) WITHOUT ROWID;
INSERT INTO _step SELECT * FROM live_step;

-- A run is a chain of callsites, each a child of the one before, and its id is that of its first callsite. A run
-- continues through the child with the most descendants, so the number of runs in a stack is at most the logarithm of
-- the number of callsites. With _run, a view can find a stack's frames by index, although no row is stored for each
-- frame of each stack.
CREATE TABLE _callsite(
  id INTEGER PRIMARY KEY, frame_id INTEGER, depth INTEGER, run INTEGER, user_frame_id INTEGER, stack_hash INTEGER);
INSERT INTO _callsite SELECT * FROM live_callsite;

-- The stacks in `run` pass through `above`, as far as its callsite `last`.
CREATE TABLE _run(run INTEGER, above INTEGER, last INTEGER, PRIMARY KEY (run, above)) WITHOUT ROWID;
INSERT INTO _run SELECT * FROM live_run;

-- What perf_script adds to perf_sample.
CREATE TABLE _shown(
  sample_id INTEGER, id INTEGER, event_id INTEGER, period INTEGER, comm TEXT, fields TEXT,
  PRIMARY KEY (sample_id, id)) WITHOUT ROWID;
INSERT INTO _shown SELECT sample_id, id, event_id, period, comm, fields FROM live_shown;

CREATE TABLE _branch(
  sample_id INTEGER, position INTEGER, from_frame_id INTEGER, to_frame_id INTEGER, cycles INTEGER,
  mispredicted INTEGER, type TEXT, PRIMARY KEY (sample_id, position)) WITHOUT ROWID;
INSERT INTO _branch
SELECT sample_id, position, from_frame_id, to_frame_id, cycles, mispredicted, type
FROM live_perf_branch b CROSS JOIN live_branch f ON f.id = b.rowid;

-- `branches` is NULL where the stream is the stack of `callsite_id`.
CREATE TABLE _stream(
  event_id INTEGER, rank INTEGER, branches TEXT, callsite_id INTEGER, hits INTEGER, period INTEGER, hits_pct REAL,
  cycles REAL, PRIMARY KEY (event_id, rank)) WITHOUT ROWID;
INSERT INTO _stream SELECT * FROM live_stream;

-- Format 1 lacks the tables from here to the indexes, and also perf_file and _sample. contents.c creates _sample. It
-- holds the fields of perf_sample_field that were recorded and that perf_sample lacks, and `file_id` for merged files.
-- In _file, `run` is NULL for a file that could not be read. Its two clocks give the same moment, or are 0.

-- `run` is NULL for a file that could not be read. The two clocks are one moment, or 0.
CREATE TABLE _file(id INTEGER PRIMARY KEY, run INTEGER, wall_clock_ns INTEGER, sample_clock_ns INTEGER);
INSERT INTO _file SELECT * FROM live_file;

-- Each function's range, in the binary's own addresses. Both ends are 0 if they are not known.
CREATE TABLE _function_range(id INTEGER PRIMARY KEY, start INTEGER, end INTEGER);
INSERT INTO _function_range SELECT id, start, end FROM live_function;

CREATE TABLE _mapping(id INTEGER PRIMARY KEY, protection INTEGER, device INTEGER, inode INTEGER);
INSERT INTO _mapping SELECT * FROM live_mapping;

-- When a thread took over its tid from another, and whether that tid is of another pid namespace.
CREATE TABLE _thread(id INTEGER PRIMARY KEY, owner_since INTEGER, is_outsider INTEGER);
INSERT INTO _thread SELECT * FROM live_owner;

-- Every CPU of each file that has a topology. `socket` is NULL for a CPU that was offline.
CREATE TABLE _socket(file_id INTEGER, cpu INTEGER, socket INTEGER, PRIMARY KEY (file_id, cpu)) WITHOUT ROWID;
INSERT INTO _socket SELECT * FROM live_socket;

-- When a process replaced its program.
CREATE TABLE _exec(ts INTEGER, upid INTEGER);
INSERT INTO _exec SELECT * FROM live_exec;

-- The kernel dropped records of the file at some times between `since` and `until`.
CREATE TABLE _loss(file_id INTEGER, since INTEGER, until INTEGER);
INSERT INTO _loss SELECT * FROM live_loss;

-- A sample has a row here if its cgroup namespace differs from that of its thread's previous sample. Before a thread's
-- first sample, the namespace counts as NULL.
CREATE TABLE _namespace(sample_id INTEGER PRIMARY KEY, cgroup_namespace TEXT);
INSERT INTO _namespace SELECT * FROM live_namespace;

-- An address space is the space `base` with its own rows mapped over that. Space 0 is empty, and a NULL mapping unmaps.
CREATE TABLE _space(id INTEGER, base INTEGER, start INTEGER, end INTEGER, mapping INTEGER, PRIMARY KEY (id, start))
WITHOUT ROWID;
INSERT INTO _space SELECT * FROM live_space;

-- A sample has a row here if its address spaces differ from those of its thread's previous sample. The three spaces are
-- the process's, a jitdump's, and that of the kernel's modules.
CREATE TABLE _sample_space(sample_id INTEGER PRIMARY KEY, user INTEGER, jit INTEGER, kernel INTEGER);
INSERT INTO _sample_space SELECT * FROM live_sample_space;

-- What it takes to find a mapping's file again. vtab/base/code.h explains the columns, and numbers `kind` and `doubt`.
CREATE TABLE _host(
  id INTEGER PRIMARY KEY, name TEXT, release TEXT, kernel_build_id TEXT, reference_name BLOB, reference_address INTEGER,
  text_end INTEGER, kallsyms BLOB);
INSERT INTO _host SELECT * FROM live_host;

CREATE TABLE _binary(
  id INTEGER PRIMARY KEY, kind INTEGER, is_kernel INTEGER, path BLOB, module TEXT, symbol BLOB, build_id TEXT,
  host INTEGER, recorded_at INTEGER, doubt INTEGER, found_path BLOB, inherited_space INTEGER);
INSERT INTO _binary SELECT * FROM live_binary;

CREATE TABLE _mapped_binary(id INTEGER PRIMARY KEY, binary INTEGER, perf_map INTEGER);
INSERT INTO _mapped_binary SELECT * FROM live_mapped_binary;

CREATE TABLE _kernel_image(run INTEGER PRIMARY KEY, mapping INTEGER);
INSERT INTO _kernel_image SELECT * FROM live_kernel_image;

-- The rows of thread_state with which a new thread begins.
CREATE TABLE _creation(id INTEGER PRIMARY KEY);
INSERT INTO _creation SELECT id FROM live_state WHERE is_creation;

-- contents.c builds the largest of these indexes in a quicker way, with the same result.
CREATE INDEX perf_sample_by_ts ON perf_sample(ts);
CREATE INDEX perf_sample_by_thread ON perf_sample(utid);
CREATE INDEX perf_sample_by_callsite ON perf_sample(callsite_id);
CREATE INDEX perf_sample_counters_by_sample ON perf_sample_counters(sample_id);
CREATE INDEX callsite_by_parent ON stack_profile_callsite(parent_id);
CREATE INDEX symbol_by_set ON stack_profile_symbol(symbol_set_id);
CREATE INDEX sched_by_ts ON sched(ts);
CREATE INDEX thread_state_by_thread ON thread_state(utid, ts);
CREATE INDEX thread_by_tid ON thread(tid);
-- Without these, a constant beside a join makes SQLite build an automatic index on that constant alone.
CREATE INDEX thread_by_name ON thread(name);
CREATE INDEX perf_report_by_function ON perf_report(function, module);
CREATE INDEX perf_call_by_caller ON perf_call(caller);
CREATE INDEX perf_call_by_callee ON perf_call(callee);
CREATE INDEX frame_by_name ON stack_profile_frame(name);

CREATE INDEX _step_by_function ON _step(function);
CREATE INDEX _callsite_by_frame ON _callsite(frame_id);
CREATE INDEX _callsite_by_run ON _callsite(run);
CREATE INDEX _run_by_above ON _run(above);

-- Only the stacks of samples are spelt out. All the others would take space by the square of their depth.
CREATE TABLE _stack(id INTEGER PRIMARY KEY, stack_hash INTEGER, stack TEXT);
INSERT INTO _stack(stack_hash, stack) SELECT * FROM live_stack;
CREATE UNIQUE INDEX _stack_by_hash ON _stack(stack_hash);

CREATE VIEW _frame AS
SELECT c.id AS callsite_id, a.depth - s.position AS depth, s.*
FROM _callsite c
JOIN _run r ON r.run = c.run
JOIN _callsite a ON a.run = r.above AND a.id <= r.last AND a.id <= c.id
JOIN _step s ON s.frame_id = a.frame_id;

CREATE VIEW perf_frame AS SELECT callsite_id, depth, function, module, is_kernel, source_file, line FROM _frame;

CREATE VIEW perf_stack AS
SELECT c.id AS callsite_id, s.function, s.module,
  (SELECT function FROM _step WHERE frame_id = c.user_frame_id AND position = 0) AS user_function,
  coalesce((SELECT stack FROM _stack WHERE stack_hash = c.stack_hash),
           (SELECT group_concat(in_stack, ';') FROM (SELECT in_stack FROM _frame WHERE callsite_id = c.id ORDER BY depth))
  ) AS stack,
  c.stack_hash
FROM _callsite c JOIN _step s ON s.frame_id = c.frame_id AND s.position = 0;

-- Subqueries rather than joins, so that a column costs only when it is read. `function` and `module` depend on the
-- outermost table alone, so that SQLite can look another table up by them wherever it puts that table.
CREATE VIEW perf_script AS
SELECT r.sample_id, s.ts, s.cpu, s.cpu_mode,
  (SELECT pid FROM thread JOIN process p ON p.id = thread.upid WHERE thread.id = s.utid) AS pid,
  (SELECT tid FROM thread WHERE id = s.utid) AS tid,
  (SELECT p.name FROM thread JOIN process p ON p.id = thread.upid WHERE thread.id = s.utid) AS process,
  r.comm,
  (SELECT is_idle FROM thread WHERE id = s.utid) AS is_idle,
  (SELECT event FROM perf_event WHERE id = r.event_id) AS event,
  r.event_id,
  (SELECT group_id FROM perf_event WHERE id = r.event_id) AS group_id,
  r.period,
  (SELECT function FROM perf_sample x CROSS JOIN _callsite y ON y.id = x.callsite_id
   CROSS JOIN _step z ON z.frame_id = y.frame_id AND z.position = 0 WHERE x.id = r.sample_id) AS function,
  (SELECT module FROM perf_sample x CROSS JOIN _callsite y ON y.id = x.callsite_id
   CROSS JOIN _step z ON z.frame_id = y.frame_id AND z.position = 0 WHERE x.id = r.sample_id) AS module,
  (SELECT function FROM _step WHERE frame_id = c.user_frame_id AND position = 0) AS user_function,
  (SELECT source_file FROM _step WHERE frame_id = c.frame_id AND position = 0) AS source_file,
  (SELECT line FROM _step WHERE frame_id = c.frame_id AND position = 0) AS line,
  (SELECT stack FROM _stack WHERE stack_hash = c.stack_hash) AS stack,
  c.stack_hash,
  (SELECT path FROM perf_cgroup WHERE id = s.cgroup_id) AS cgroup,
  r.fields, s.utid,
  (SELECT upid FROM thread WHERE id = s.utid) AS upid,
  s.callsite_id
FROM _shown r JOIN perf_sample s ON s.id = r.sample_id LEFT JOIN _callsite c ON c.id = s.callsite_id;

CREATE VIEW perf_branch AS
SELECT b.sample_id, b.position,
  (SELECT address FROM _step WHERE frame_id = b.from_frame_id AND position = 0) AS from_ip,
  (SELECT address FROM _step WHERE frame_id = b.to_frame_id AND position = 0) AS to_ip,
  (SELECT function FROM _step WHERE frame_id = b.from_frame_id AND position = 0) AS from_function,
  (SELECT function FROM _step WHERE frame_id = b.to_frame_id AND position = 0) AS to_function,
  (SELECT source FROM _step WHERE frame_id = b.from_frame_id AND position = 0) AS from_source,
  (SELECT source FROM _step WHERE frame_id = b.to_frame_id AND position = 0) AS to_source,
  b.cycles, b.mispredicted, b.type
FROM _branch b;

CREATE VIEW perf_stream AS
SELECT e.event, s.event_id, s.rank, CASE WHEN branches IS NULL THEN 'stack' ELSE 'branches' END AS kind,
  coalesce(branches, (
    SELECT group_concat(in_stream, ';') FROM (SELECT in_stream FROM _frame WHERE callsite_id = s.callsite_id ORDER BY depth)
  ), '[unknown]') AS stream,
  s.hits, s.period, s.hits_pct, s.cycles
FROM _stream s CROSS JOIN perf_event e ON e.id = s.event_id;

PRAGMA analysis_limit = 1000;
ANALYZE;
