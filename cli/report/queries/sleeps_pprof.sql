SELECT perf_pprof(stack, ${weight}, 'ns')
FROM ${samples}
