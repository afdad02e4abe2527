(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: (identifier) @name) @variable
(assignment left: [
  (pattern_list (identifier) @name) (tuple_pattern (identifier) @name) (list_pattern (identifier) @name)]) @variable

; Uses
(call function: [(identifier) @reference.call (attribute object: (_) @receiver attribute: (_) @reference.call)])
(decorator [(identifier) @reference.call (attribute object: (_) @receiver attribute: (_) @reference.call)])
(type [(identifier) @reference.type (attribute object: (_) @receiver attribute: (_) @reference.type)])
(generic_type (identifier) @reference.type)
(type (binary_operator (identifier) @reference.type))
(class_definition superclasses: (argument_list
  [(identifier) @reference.type (attribute object: (_) @receiver attribute: (_) @reference.type)]))
(class_definition superclasses: (argument_list (subscript value:
  [(identifier) @reference.type (attribute object: (_) @receiver attribute: (_) @reference.type)])))
(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import alias: (_) @alias)])
(import_from_statement module_name: (_) @import
  name: [(dotted_name) @imported (aliased_import name: (_) @imported alias: (_) @alias)])
(import_from_statement module_name: (_) @import (wildcard_import) @imported)
