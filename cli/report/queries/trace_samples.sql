SELECT perf_trace_json(format('%s %d', comm, tid), function, ts, 0, json_object('event', event, 'stack', stack))
FROM ${samples}
