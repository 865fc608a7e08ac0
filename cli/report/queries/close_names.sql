-- The names that share the most pairs of letters with a misspelt one.
WITH RECURSIVE pairs(position, pair) AS (
  SELECT 1, lower(substr(${name}, 1, 2))
  UNION ALL
  SELECT position + 1, lower(substr(${name}, position + 1, 2)) FROM pairs WHERE position + 1 < length(${name})
), known(candidate) AS (${candidates})
SELECT group_concat(candidate, ', ')
FROM (
  SELECT candidate FROM known WHERE candidate NOT NULL GROUP BY candidate
  ORDER BY (SELECT count(*) FROM pairs WHERE instr(lower(candidate), pair)) DESC, length(candidate), candidate
  LIMIT 5
)
