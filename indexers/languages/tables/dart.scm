(class_definition name: (_) @name) @class
(class_definition (mixin_application_class . (identifier) @name)) @class
(mixin_declaration (identifier) @name) @trait
(extension_declaration name: (_) @name) @extension
(extension_declaration !name class: (_) @name) @extension
(extension_type_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @member
(type_alias "typedef" . (type_identifier) @name "=") @type
(type_alias (type_identifier) @name . (type_parameters)? . (formal_parameter_list)) @type
(program (function_signature name: (_) @name) @function)
(program [(getter_signature name: (_) @name) (setter_signature name: (_) @name)] @property)
(local_function_declaration (lambda_expression (function_signature name: (_) @name))) @function
[(method_signature (function_signature name: (_) @name)) (declaration (function_signature name: (_) @name))] @method
(_ (operator_signature "operator" @name [(binary_operator) "[]" "[]=" "~"] @name)) @method
(method_signature [(getter_signature name: (_) @name) (setter_signature name: (_) @name)]) @property
(declaration [(getter_signature name: (_) @name) (setter_signature name: (_) @name)]) @property
(_ (constructor_signature (identifier) @name . (formal_parameter_list))) @constructor
(_ (constant_constructor_signature (identifier) @name . (formal_parameter_list))) @constructor
(_ (factory_constructor_signature (identifier) @name . (formal_parameter_list))) @constructor
(_ (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))) @constructor
(declaration (static_final_declaration_list (static_final_declaration . (identifier) @name))) @field
(declaration (initialized_identifier_list (initialized_identifier . (identifier) @name))) @field
(declaration (identifier_list (identifier) @name)) @field
(program (static_final_declaration_list (static_final_declaration . (identifier) @name)) @constant)
(program (initialized_identifier_list (initialized_identifier . (identifier) @name)) @variable)
(program (identifier_list (identifier) @name) @variable)
(expression_statement . (identifier) @_callee . (selector (argument_part (arguments . (argument (string_literal) @name))))
  (#any-of? @_callee "group" "test" "testWidgets")) @test

; Uses
((identifier) @reference.call . (selector (argument_part)))
((_) @receiver . (selector (_ (identifier) @reference.call)) . (selector (argument_part)))
(new_expression (type_identifier) @reference.call)
(type_identifier) @reference.type
(import_specification (configurable_uri (uri) @import) (identifier)? @alias)
(library_export (configurable_uri (uri) @import))
(part_directive (uri) @import)
