-- Breaks each line of a query at spaces, as wrap_print does in C. The sqlite3 shell computes and prints these messages
-- itself, after the command has become that shell, so no C code sees them. This file is a printf format, whose
-- arguments are the terminal's width and the query. The steps alternate: one finds the size of the next piece, and the
-- next moves that piece from `rest` to `done`.
WITH RECURSIVE
  screen(width) AS (SELECT %d),
  step(place, done, rest, size) AS (
    SELECT row_number() OVER (), '', line || char(10), 0 FROM (%s)
    UNION ALL
    SELECT place, iif(size, done || substr(rest, 1, size - 1) || char(10), done), substr(rest, size + 1),
      iif(size, 0, coalesce(
        nullif(instr(substr(rest, 1, width + 1), char(10)), 0),
        nullif(length(rtrim(substr(rest, 1, width + 1), replace(rest, ' ', ''))), 0),
        instr(replace(rest, char(10), ' '), ' ')))
    FROM step, screen WHERE rest <> '')
SELECT substr(done, 1, length(done) - 1) AS line FROM step WHERE rest = '' ORDER BY place
