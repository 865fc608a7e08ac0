-- The columns of each table, in order: users' programs depend on them. More may follow the last.
SELECT perf_attach('switch-events.data');
CREATE TEMP VIEW columns AS
SELECT t.name AS tbl, c.name, c.cid FROM perf.sqlite_master t, pragma_table_info(t.name, 'perf') c;

-- test: perf_event
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_event' AND cid <= 13;
--> id,event,name,unit,type,config,group_id,is_leader,cgroup,column_name,sample_period,sample_freq,samples,total_period

-- test: perf_script
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_script' AND cid <= 24;
--> sample_id,ts,cpu,cpu_mode,pid,tid,process,comm,is_idle,event,event_id,group_id,period,function,module,user_function,source_file,line,stack,stack_hash,cgroup,fields,utid,upid,callsite_id

-- test: perf_stack
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_stack' AND cid <= 5;
--> callsite_id,function,module,user_function,stack,stack_hash

-- test: perf_frame
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_frame' AND cid <= 6;
--> callsite_id,depth,function,module,is_kernel,source_file,line

-- test: perf_report
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_report' AND cid <= 11;
--> event,event_id,function,module,file,symbol,self_samples,self_period,self_pct,total_samples,total_period,total_pct

-- test: perf_call
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_call' AND cid <= 8;
--> event,event_id,caller,caller_module,callee,callee_module,samples,period,pct

-- test: perf_health
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_health' AND cid <= 4;
--> topic,subject,samples,pct,advice

-- test: perf_session
SELECT group_concat(name) FROM columns WHERE tbl = 'perf_session' AND cid <= 2;
--> id,perf_session_id,cmdline

-- test: stack_profile_callsite
SELECT group_concat(name) FROM columns WHERE tbl = 'stack_profile_callsite' AND cid <= 3;
--> id,depth,parent_id,frame_id

-- test: stack_profile_frame
SELECT group_concat(name) FROM columns WHERE tbl = 'stack_profile_frame' AND cid <= 4;
--> id,name,mapping,rel_pc,symbol_set_id

-- test: stack_profile_mapping
SELECT group_concat(name) FROM columns WHERE tbl = 'stack_profile_mapping' AND cid <= 7;
--> id,build_id,exact_offset,start_offset,start,end,load_bias,name

-- test: stack_profile_symbol
SELECT group_concat(name) FROM columns WHERE tbl = 'stack_profile_symbol' AND cid <= 5;
--> id,symbol_set_id,name,source_file,line_number,inlined

-- test: thread
SELECT group_concat(name) FROM columns WHERE tbl = 'thread' AND cid <= 8;
--> id,utid,tid,name,start_ts,end_ts,upid,is_main_thread,is_idle

-- test: process
SELECT group_concat(name) FROM columns WHERE tbl = 'process' AND cid <= 6;
--> id,upid,pid,name,start_ts,end_ts,parent_upid

-- test: metadata
SELECT group_concat(name) FROM columns WHERE tbl = 'metadata' AND cid <= 4;
--> id,name,key_type,int_value,str_value

-- test: trace_bounds
SELECT group_concat(name) FROM columns WHERE tbl = 'trace_bounds' AND cid <= 1;
--> start_ts,end_ts

-- test: perf_sample has Perfetto's columns and its own
SELECT count(*) FROM columns WHERE tbl = 'perf_sample' AND name IN (
  'id', 'ts', 'utid', 'cpu', 'cpu_mode', 'callsite_id', 'perf_session_id',
  'sample_id', 'event_id', 'period', 'ip', 'addr', 'mem_weight', 'cgroup_id', 'instance_id');
--> 15
