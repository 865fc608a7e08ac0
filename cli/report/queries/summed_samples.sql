-- In folded stacks and pprof files, one row sums many samples. This gives their total number, or 0 if the file does not
-- say. It gives no row for a profile whose rows are single samples.
SELECT CAST(iif(min(n) = 0, 0, total(n)) AS INTEGER) AS samples
FROM (SELECT coalesce(perf_sample_field(sample_id, 'sample_count', ${schema}), 1) AS n FROM ${samples})
WHERE EXISTS (SELECT 1 FROM (SELECT sample_id FROM ${samples} LIMIT 1)
              WHERE perf_sample_field(sample_id, 'sample_count', ${schema}) NOT NULL)
HAVING count(*) > 0
