SELECT name, type, iif(hidden, 'argument', 'column') AS kind FROM pragma_table_xinfo(${table})
