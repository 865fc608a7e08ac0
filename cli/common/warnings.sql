-- The rows of perf_health that bear on a hundredth of the samples or more. The one format argument is the schema.
-- Names come from the recording, so each control character in turn, C0, DEL and C1, is replaced by its \xNN.
WITH RECURSIVE warning(share, code, line) AS (
  SELECT * FROM (
    SELECT coalesce(pct, 100) AS share, 1,
      coalesce(subject || ': ', '') || iif(pct, format('%%.0f%%%% of samples. ', pct), '') || advice
    FROM "%w".perf_health WHERE share >= 1 ORDER BY share DESC LIMIT 8)
  UNION ALL
  SELECT share, iif(code = 31, 127, code + 1), replace(line, char(code), format('\x%%02x', code))
  FROM warning WHERE code < 160)
SELECT line FROM warning WHERE code = 160 ORDER BY share DESC
