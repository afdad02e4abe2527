(function_declaration name: (method_index_expression) @name) @method
(function_declaration name: (_) @name) @function
(assignment_statement (variable_list . name: (_) @name) (expression_list . value: (function_definition))) @function
(field name: (identifier) @name value: (function_definition)) @function
(chunk (variable_declaration (assignment_statement (variable_list name: (_) @name))) @variable)
(chunk (variable_declaration (variable_list name: (_) @name)) @variable)
(chunk (assignment_statement (variable_list name: [(identifier) (dot_index_expression)] @name)) @variable)
(function_call name: (identifier) @_callee arguments: (arguments . (string) @name . (function_definition))
  (#match? @_callee "^(describe|it|test|suite|context)($|[.])")) @test

; Uses
(function_call name: [
  (identifier) @reference.call
  (dot_index_expression table: (_) @receiver field: (_) @reference.call)
  (method_index_expression table: (_) @receiver method: (_) @reference.call)])
(function_call name: (identifier) @_callee arguments: (arguments . (string) @import) (#eq? @_callee "require"))
