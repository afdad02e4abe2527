(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name (enum_class_body)) @enum
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @object
(companion_object name: (_) @name) @object
(companion_object !name "companion" @name) @companion
(enum_entry (identifier) @name) @member
(function_declaration name: (_) @name) @function
(secondary_constructor "constructor" @name) @constructor
(type_alias type: (_) @name) @type
(property_declaration (variable_declaration (identifier) @name) (getter)) @property
(property_declaration (variable_declaration (identifier) @name)) @variable
(class_parameter ["val" "var"] (identifier) @name) @field
[(lambda_literal) (anonymous_initializer) (block)] @scope

; Uses
(call_expression . [(identifier) @reference.call (navigation_expression . (_) @receiver (identifier) @reference.call .)])
(user_type (identifier) @reference.type)
(import (qualified_identifier) @import (identifier)? @alias)
