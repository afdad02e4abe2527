(function_declaration name: (_) @name) @function
(variable_declaration . (identifier) @name [(struct_declaration) (opaque_declaration)]) @struct
(variable_declaration . (identifier) @name [(enum_declaration) (error_set_declaration)]) @enum
(variable_declaration . (identifier) @name (union_declaration)) @union
(variable_declaration "const" . (identifier) @name) @constant
(variable_declaration "var" . (identifier) @name) @variable
(container_field name: (_) @name) @field
(error_set_declaration (identifier) @name @member)
(test_declaration [(string) (identifier)] @name) @test
(block) @scope

; Uses
(call_expression function: [
  (identifier) @reference.call (field_expression object: (_) @receiver member: (_) @reference.call)])
(parameter type: (identifier) @reference.type)
(container_field type: (identifier) @reference.type)
(builtin_function (builtin_identifier) @_callee (arguments . (string) @import) (#eq? @_callee "@import"))
