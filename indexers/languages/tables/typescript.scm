(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(enum_body [(property_identifier) @name (enum_assignment name: (_) @name)] @member)
(internal_module name: (_) @name) @namespace
(module name: (_) @name) @module
(function_signature name: (_) @name) @declaration
(class_body (method_signature name: (_) @name) @declaration)
(interface_body (method_signature name: (_) @name) @method)
(abstract_method_signature name: (_) @name) @method
(public_field_definition name: (_) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @method
(public_field_definition name: (_) @name) @field
(interface_body (property_signature name: (_) @name) @field)
(type_alias_declaration value: (object_type (property_signature name: (_) @name) @field))
(type_alias_declaration value: (object_type (method_signature name: (_) @name) @method))

; Uses
(type_identifier) @reference.type
(extends_clause value: (identifier) @reference.type)
; The grammar takes `await f<T>()` for a call of `await f`.
(call_expression function: (await_expression [
  (identifier) @reference.call (member_expression object: (_) @receiver property: (_) @reference.call)]))
