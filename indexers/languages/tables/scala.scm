(class_definition name: (_) @name) @class
(object_definition name: (_) @name) @object
(package_object name: (_) @name) @object
(trait_definition name: (_) @name) @trait
(enum_definition name: (_) @name) @enum
(simple_enum_case name: (_) @name) @member
(full_enum_case name: (_) @name) @member
(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function
(given_definition name: (_) @name) @object
(type_definition name: (_) @name) @type
(val_definition pattern: [
  (identifier) @name (operator_identifier) @name (identifiers (_) @name) (tuple_pattern (identifier) @name)]) @variable
(var_definition pattern: [(identifier) @name (identifiers (_) @name)]) @variable
(val_declaration name: (_) @name) @variable
(var_declaration name: (_) @name) @variable
(class_parameter ["val" "var"] name: (_) @name) @field
(class_definition "case" (class_parameters (class_parameter name: (_) @name) @field))
(call_expression function: (call_expression function: (identifier) @_callee arguments: (arguments . (string) @name))
  (#any-of? @_callee "test" "describe" "it" "property")) @test
[(block) (indented_block) (case_block) (lambda_expression)] @scope

; Uses
(call_expression function: [(identifier) @reference.call (field_expression value: (_) @receiver field: (_) @reference.call)])
(generic_function function: [
  (identifier) @reference.call (field_expression value: (_) @receiver field: (_) @reference.call)])
(instance_expression (type_identifier) @reference.call)
(type_identifier) @reference.type
(import_declaration "import" . (identifier) @import (identifier)? @import . (identifier) @imported .)
(import_declaration "import" . (identifier) @import (identifier)? @import
  . [(namespace_wildcard) @imported (namespace_selectors (identifier) @imported)])
