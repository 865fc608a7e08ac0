-- The recording has 282 samples of one event, each with a period of 1,000,000.
SELECT perf_attach('switch-events.data', 'perf', 'symfs=symfs');

-- test: a repeated id counts once
SELECT sum(self_samples), sum(self_period) FROM perf_report((SELECT perf_selection(column1) FROM (VALUES (3), (9), (3))));
--> 2|2000000

-- test: weights add up and replace the period
SELECT sum(self_samples), sum(self_period)
FROM perf_report((SELECT perf_selection(column1, column2) FROM (VALUES (3, 10), (9, 200), (3, 5))));
--> 2|215

-- test: a selection of no rows selects nothing
SELECT count(*) FROM perf_report((SELECT perf_selection(id) FROM perf_sample WHERE 0));
SELECT count(*) FROM perf_call((SELECT perf_selection(id) FROM perf_sample WHERE 0));
--> 0
--> 0

-- test: a selection can be stored
CREATE TEMP TABLE kept AS SELECT perf_selection(id) AS samples FROM perf_sample WHERE id < 100;
SELECT sum(self_samples) FROM kept, perf_report(kept.samples);
--> 100

-- test: each group has its own report
WITH part AS (SELECT id / 100 AS hundred, perf_selection(id) AS samples FROM perf_sample GROUP BY 1)
SELECT hundred, sum(self_samples), round(sum(self_pct)) FROM perf_report(part.samples), part GROUP BY hundred;
--> 0|100|100.0
--> 1|100|100.0
--> 2|82|100.0

-- test: NULL does not mean everything
SELECT * FROM perf_report(NULL);
--> error: selection

-- test: NULL does not mean everything to perf_call either
SELECT * FROM perf_call((SELECT NULL));
--> error: selection

-- test: a number is no selection
SELECT * FROM perf_report(3);
--> error: selection

-- test: another blob is no selection
SELECT * FROM perf_report(x'00112233445566778899aabbccddeeff0011223344556677');
--> error: selection

-- test: a selection that was cut short is refused
SELECT * FROM perf_report((SELECT substr(s, 1, length(s) - 1) FROM (SELECT perf_selection(id) AS s FROM perf_sample)));
--> error: selection

-- test: an id that the profile lacks is refused
SELECT * FROM perf_report((SELECT perf_selection(282)));
--> error: 282
