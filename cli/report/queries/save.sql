SELECT perf_save(${path}) AS samples
