-- Gives the rows of perf_health that affect at least a hundredth of the samples, as warnings. This file is a printf
-- format, whose arguments are whether to be brief and then the schema twice. The brief form, which is printed beside a
-- result, has at most three warnings and only the first clause of their advice. Names come from the recording, so the
-- recursion replaces each control character (C0, DEL and C1) by its \xNN.
WITH RECURSIVE
  style(is_brief) AS (SELECT %d),
  weighty AS (
    SELECT coalesce(pct, 100) AS share, subject, pct, iif(topic = 'sched', 'thread states', 'samples') AS unit,
      iif(is_brief,
        rtrim(substr(advice, 1, instr(replace(replace(advice, ', ', '. '), '; ', '. ') || '. ', '. ') - 1), '.') || '.',
        advice) AS advice
    FROM "%w".perf_health, style
    -- Every recording of one program's waits sees other threads in part, so that is not worth repeating.
    WHERE share >= 1 AND NOT (is_brief AND topic = 'sched' AND subject IS 'other threads')
    ORDER BY share DESC LIMIT (SELECT iif(is_brief, 3, 8) FROM style)),
  warning(share, code, line) AS (
    SELECT share, 1, coalesce(subject || ': ', '') || iif(pct, format('%%.0f%%%% of %%s. ', pct, unit), '') || advice
    FROM weighty
    UNION ALL
    SELECT share, iif(code = 31, 127, code + 1), replace(line, char(code), format('\x%%02x', code))
    FROM warning WHERE code < 160)
SELECT line FROM (
  SELECT share, 'Warning (%q): ' || line AS line FROM warning WHERE code = 160
  UNION ALL
  SELECT 0, 'perfsql health explains more, with remedies.' FROM style WHERE is_brief AND EXISTS (SELECT 1 FROM weighty))
ORDER BY share DESC
