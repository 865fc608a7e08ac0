-- How many samples the rows stand for: 0 if the file does not say, and no row if they are not sums.
SELECT CAST(iif(min(n) = 0, 0, total(n)) AS INTEGER) AS samples
FROM (SELECT coalesce(perf_sample_field(sample_id, 'sample_count', ${schema}), 1) AS n FROM ${samples})
WHERE EXISTS (SELECT 1 FROM (SELECT sample_id FROM ${samples} LIMIT 1)
              WHERE perf_sample_field(sample_id, 'sample_count', ${schema}) NOT NULL)
HAVING count(*) > 0
