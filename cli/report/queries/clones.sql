-- The names that a function has in stacks: its own, and those of the parts and copies that the compiler made.
SELECT group_concat(quote(function), ', ')
FROM (
  SELECT DISTINCT function FROM (${functions})
  WHERE ${name} IN (function, symbol)
     OR (substr(function, 1, length(${name})) = ${name} AND EXISTS (
       SELECT 1 FROM json_each('[".cold", ".cold.*", ".part.*", ".isra.*", ".constprop.*", ".lto_priv.*", ".clone.*",
                                 ".localalias", ".llvm.*", ".specialized.*", ".__uniq.*", ".__part.*", ".memprof.*",
                                 ".argelim*", ".argprom*", " [[]clone *"]')
       WHERE substr(function, length(${name}) + 1) GLOB value))
)
