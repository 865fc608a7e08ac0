SELECT perf_flamegraph(coalesce(replace(comm, ';', ':') || ';', '') || coalesce(stack, '[unknown]'), ${weight},
                       ${title}, ${options})
FROM ${samples}
