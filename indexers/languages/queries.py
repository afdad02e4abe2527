"""What counts as a definition, as a tree-sitter query for each grammar.

A pattern captures the definition under the name of its kind, and one of:
`@name`, which may be qualified or quoted; `@declarator`, a C declarator that holds the name; or nothing,
for a `@scope` that hides its variables. `@owner` is a type that qualifies the name, and `@callee` is for
predicates. Where two patterns capture the same name, the first wins.
"""

_PYTHON = """
(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: (identifier) @name) @variable
(assignment left: [(pattern_list (identifier) @name) (tuple_pattern (identifier) @name)]) @variable
(assignment left: (list_pattern (identifier) @name)) @variable
"""

_CALLABLE = "[(arrow_function) (function_expression) (generator_function)]"
# Also `it.only` and `describe.each(...)`.
_IS_TEST = '(#match? @callee "^(describe|it|test|suite|context)($|[.])")'
_SCRIPT = f"""
(class_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @method
(variable_declarator name: (identifier) @name value: {_CALLABLE}) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator name: (identifier) @name value: (call_expression function: (_) @callee)
  (#match? @callee "^(React[.])?(useCallback|memo|forwardRef)$")) @function
(lexical_declaration "const" (variable_declarator name: (identifier) @name) @constant)
(export_statement (lexical_declaration (variable_declarator name: [
  (object_pattern [(shorthand_property_identifier_pattern) @name (pair_pattern value: (identifier) @name)])
  (array_pattern (identifier) @name)]) @constant))
(variable_declarator name: (identifier) @name) @variable
(assignment_expression left: [(identifier) (member_expression)] @name right: {_CALLABLE}) @function
(assignment_expression left: (member_expression) @name right: (class)) @class
(program (expression_statement (assignment_expression left: (member_expression) @name) @variable))
(pair key: (_) @name value: {_CALLABLE}) @method
(export_statement "default" @name value: (class)) @class
(export_statement "default" @name value: {_CALLABLE}) @function
(export_statement "default" @name value: (object)) @constant
(call_expression function: (_) @callee arguments: (arguments . [(string) (template_string)] @name . {_CALLABLE})
  {_IS_TEST}) @test
[(arrow_function) (function_expression) (for_statement) (if_statement) (for_in_statement)] @scope
(function_expression name: (_) @name) @expression
"""
_JAVASCRIPT = f"""{_SCRIPT}
(field_definition property: (_) @name value: {_CALLABLE}) @method
(field_definition property: (_) @name) @field
"""
_TYPESCRIPT = f"""{_SCRIPT}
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
(public_field_definition name: (_) @name value: {_CALLABLE}) @method
(public_field_definition name: (_) @name) @field
(interface_body (property_signature name: (_) @name) @field)
(type_alias_declaration value: (object_type (property_signature name: (_) @name) @field))
(type_alias_declaration value: (object_type (method_signature name: (_) @name) @method))
"""

_RUST = """
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @declaration
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @union
(enum_item name: (_) @name) @enum
(enum_variant name: (_) @name) @member
(field_declaration name: (_) @name) @field
(trait_item name: (_) @name) @trait
(impl_item type: (_) @name) @impl
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type
(mod_item name: (_) @name) @module
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @variable
"""

_GO = """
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
"""

_C = """
(function_definition declarator: (_) @declarator) @function
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @union
(enum_specifier name: (_) @name body: (_)) @enum
(enumerator name: (_) @name) @member
(type_definition declarator: (_) @declarator) @type
(declaration declarator: (_) @declarator) @variable
(field_declaration declarator: (_) @declarator) @field
(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name) @macro
(expression_statement (call_expression function: (identifier) @declarator) (MISSING ";")) @function
(compound_statement) @scope
"""
_CPP = f"""{_C}
(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @namespace
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @concept
"""

_JAVA = """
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
"""

_LUA = f"""
(function_declaration name: (method_index_expression) @name) @method
(function_declaration name: (_) @name) @function
(assignment_statement (variable_list . name: (_) @name) (expression_list . value: (function_definition))) @function
(field name: (identifier) @name value: (function_definition)) @function
(chunk (variable_declaration (assignment_statement (variable_list name: (_) @name))) @variable)
(chunk (variable_declaration (variable_list name: (_) @name)) @variable)
(chunk (assignment_statement (variable_list name: [(identifier) (dot_index_expression)] @name)) @variable)
(function_call name: (identifier) @callee arguments: (arguments . (string) @name . (function_definition))
  {_IS_TEST}) @test
"""

_ZIG = """
(function_declaration name: (_) @name) @function
(variable_declaration . (identifier) @name [(struct_declaration) (opaque_declaration)]) @struct
(variable_declaration . (identifier) @name [(enum_declaration) (error_set_declaration)]) @enum
(variable_declaration . (identifier) @name (union_declaration)) @union
(variable_declaration "const" . (identifier) @name) @constant
(variable_declaration "var" . (identifier) @name) @variable
(container_field name: (_) @name) @field
(error_set_declaration (identifier) @name @member)
(test_declaration [(string) (identifier)] @name) @test
(block) @scope
"""

_BASH = """
(function_definition name: (_) @name) @function
(program (variable_assignment name: (variable_name) @name) @variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @variable)
"""

_JSON = """
(pair key: (_) @name) @key
(array) @scope
"""

QUERIES = {
    "python": _PYTHON,
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "rust": _RUST,
    "go": _GO,
    "c": _C,
    "cpp": _CPP,
    "java": _JAVA,
    "lua": _LUA,
    "zig": _ZIG,
    "bash": _BASH,
    "json": _JSON,
    "jsonc": _JSON,
}
