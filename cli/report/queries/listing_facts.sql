SELECT count(*), count(DISTINCT symbol) > count(DISTINCT function), count(${code}) > 0
FROM ${listing}
WHERE ${events}
