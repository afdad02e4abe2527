(block . (identifier) @qualifier . [(string_lit) (identifier)] @qualifier . [(string_lit) (identifier)] @name . (block_start)) @block
(block . (identifier) @qualifier . [(string_lit) (identifier)] @name . (block_start)) @block
(block . (identifier) @name . (block_start)) @section
(config_file (body (attribute . (identifier) @name) @variable))
(block . (identifier) @_type (body (attribute . (identifier) @name) @variable) (#eq? @_type "locals"))
(attribute . (identifier) @name) @field

; Uses
(function_call (identifier) @reference.call)
((variable_expr) @receiver . (get_attr (identifier) @reference.value))
(block . (identifier) @_type (body (attribute (identifier) @_key (expression (literal_value (string_lit) @import))))
  (#eq? @_type "module") (#eq? @_key "source"))
