SELECT perf_export(${arguments})
