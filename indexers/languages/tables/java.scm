(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @member
(method_declaration name: (_) @name) @method
(annotation_type_element_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @constructor
(compact_constructor_declaration name: (_) @name) @constructor
(field_declaration declarator: (variable_declarator name: (_) @name)) @field
(constant_declaration declarator: (variable_declarator name: (_) @name)) @constant

; Uses
(method_invocation object: (_)? @receiver name: (_) @reference.call)
(method_reference . (_) @receiver (identifier) @reference.call .)
(object_creation_expression type: [(type_identifier) @reference.call (generic_type (type_identifier) @reference.call)])
(type_identifier) @reference.type
(import_declaration (scoped_identifier scope: (_) @import name: (_) @imported) .)
(import_declaration (scoped_identifier) @import (asterisk) @imported)
