(class_declaration declaration_kind: "struct" name: (_) @name) @struct
(class_declaration declaration_kind: "enum" name: (_) @name) @enum
(class_declaration declaration_kind: "extension" name: (_) @name) @extension
(class_declaration name: (_) @name) @class
(protocol_declaration name: (_) @name) @interface
(enum_entry name: (simple_identifier) @name) @member
(function_declaration name: (simple_identifier) @name) @function
(function_declaration name: _ @name (#match? @name "^[-+*/%<>=!&|^~?.]+$")) @function
(protocol_function_declaration name: (simple_identifier) @name) @method
(protocol_function_declaration name: _ @name (#match? @name "^[-+*/%<>=!&|^~?.]+$")) @method
(init_declaration "init" @name) @constructor
(deinit_declaration "deinit" @name) @method
(subscript_declaration "subscript" @name) @method
(typealias_declaration "typealias" . (type_identifier) @name) @type
(associatedtype_declaration "associatedtype" . (type_identifier) @name) @type
(macro_declaration "macro" . (simple_identifier) @name) @macro
(property_declaration name: (pattern bound_identifier: (_) @name) computed_value: (_)) @property
(property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @property
(statements) @scope

; Uses
(call_expression . [
  (simple_identifier) @reference.call
  (navigation_expression target: (_) @receiver suffix: (navigation_suffix suffix: (simple_identifier) @reference.call))])
(user_type (type_identifier) @reference.type)
(import_declaration (identifier) @import)
