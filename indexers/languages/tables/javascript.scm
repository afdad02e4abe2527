(field_definition property: (_) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @method
(field_definition property: (_) @name) @field

; Uses
(class_heritage (identifier) @reference.type)
