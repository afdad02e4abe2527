(namespace_definition name: (_) @name) @namespace
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(enum_case name: (_) @name) @member
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @method
(const_declaration (const_element . (name) @name)) @constant
(property_declaration (property_element name: (_) @name)) @field
(property_promotion_parameter name: (_) @name) @member
(function_call_expression function: (_) @_callee arguments: (arguments . (argument [(string) (encapsed_string)] @name))
  (#match? @_callee "^.?define$")) @constant
(anonymous_class "class" @name) @class

; Uses
(function_call_expression function: [(name) @reference.call (qualified_name (name) @reference.call)])
(member_call_expression object: (_) @receiver name: (name) @reference.call)
(nullsafe_member_call_expression object: (_) @receiver name: (name) @reference.call)
(scoped_call_expression scope: (_) @receiver name: (name) @reference.call)
(object_creation_expression [(name) @reference.call (qualified_name (name) @reference.call)])
(scoped_call_expression scope: (name) @reference.type)
(named_type [(name) @reference.type (qualified_name (name) @reference.type)])
(base_clause (name) @reference.type)
(class_interface_clause (name) @reference.type)
(use_declaration (name) @reference.type)
(namespace_use_clause (qualified_name (namespace_name) @import (name) @imported) alias: (_)? @alias)
(namespace_use_declaration (namespace_name) @import
  (namespace_use_group (namespace_use_clause . (name) @imported alias: (_)? @alias)))
(require_expression [(string) (encapsed_string)] @import)
(require_once_expression [(string) (encapsed_string)] @import)
(include_expression [(string) (encapsed_string)] @import)
(include_once_expression [(string) (encapsed_string)] @import)
