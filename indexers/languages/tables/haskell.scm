(data_type name: (_) @name) @type
(newtype name: (_) @name) @type
(type_synonym name: (_) @name) @type
(type_family name: (_) @name) @type
(data_family name: (_) @name) @type
(type_instance name: (_) @name) @extension
(data_type (infix operator: (_) @name)) @type
(newtype (infix operator: (_) @name)) @type
(type_synonym (infix operator: (_) @name)) @type
(type_family (infix operator: (_) @name)) @type
(class name: (_) @name) @interface
(instance name: (_) @name patterns: (_)? @name) @extension
(data_constructor constructor: [(prefix name: (_) @name) (record name: (_) @name) (infix operator: (_) @name)]) @member
(gadt_constructor name: (_) @name) @member
(newtype_constructor name: (_) @name) @member
(field name: (field_name) @name) @field
(foreign_import (signature name: (_) @name)) @function
; Each argument of a pattern puts its name one `apply` deeper.
(pattern_synonym (equation synonym: [
  (constructor) @name
  (apply function: [(constructor) @name (apply function: [(constructor) @name (apply function: [(constructor) @name
    (apply function: [(constructor) @name (apply function: [(constructor) @name (apply function: (constructor) @name)])])
  ])])])])) @function
(signature name: [(variable) @name (prefix_id (_) @name)]) @function
(signature names: (binding_list name: (variable) @name)) @declaration
(function name: [(variable) @name (prefix_id (_) @name)]) @function
(function . (infix operator: [(operator) @name (infix_id (_) @name)]) (match)) @function
(local_binds (bind name: (variable) @name) @variable)
(bind name: [(variable) @name (prefix_id (_) @name)]) @function

; Uses
(apply function: [(variable) @reference.call (qualified module: (_) @receiver id: (variable) @reference.call)])
(infix left_operand: (variable) @reference.call operator: (operator) @_operator (#any-of? @_operator "$" "." "<$>"))
(infix_id (variable) @reference.call)
(exp (variable) @reference.call)
(constructor) @reference.call
(name) @reference.type
(import module: (_) @import alias: (_)? @alias)
(import module: (_) @import names: (import_list (import_name . (_) @imported)))
