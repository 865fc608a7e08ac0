SELECT topic, subject, samples, pct, advice FROM perf_health
