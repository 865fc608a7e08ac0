SELECT cache_line, pid, local_hitm + remote_hitm AS hitm, peer, loads, stores, threads, offsets,
       coalesce(data_symbol, data_mapping) AS data
FROM (SELECT *, row_number() OVER () AS place FROM ${cache_lines})
WHERE ${within_limit}
