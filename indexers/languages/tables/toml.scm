(table . [(bare_key) @name (quoted_key) @name (dotted_key . (_) @qualifier . (_) @name .)]) @section
(table_array_element . [(bare_key) @name (quoted_key) @name (dotted_key . (_) @qualifier . (_) @name .)]) @section
(pair . [(bare_key) @name (quoted_key) @name (dotted_key . (_) @qualifier . (_) @name .)]) @key
[(array) (inline_table)] @scope
