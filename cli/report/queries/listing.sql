SELECT ${heading}, total_pct, self_pct, ${columns}
FROM ${listing}
WHERE ${events}
