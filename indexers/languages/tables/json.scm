(pair key: (_) @name) @key
(array) @scope
