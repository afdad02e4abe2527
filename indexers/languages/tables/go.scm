(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @method
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(method_elem name: (_) @name) @method
(field_declaration (field_identifier) @name) @field
(const_spec (identifier) @name) @constant
(var_spec (identifier) @name) @variable
(func_literal) @scope

; Uses
(call_expression function: [
  (identifier) @reference.call (selector_expression operand: (_) @receiver field: (_) @reference.call)])
(qualified_type package: (_) @receiver name: (_) @reference.type)
(type_identifier) @reference.type
(import_spec name: (_)? @alias path: (_) @import)
