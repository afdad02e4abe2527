; What JavaScript and TypeScript share.
(class_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @method
(variable_declarator name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator name: (identifier) @name value: (call_expression function: (_) @_callee)
  (#match? @_callee "^(React[.])?(useCallback|memo|forwardRef)$")) @function
(lexical_declaration "const" (variable_declarator name: (identifier) @name) @constant)
(export_statement (lexical_declaration (variable_declarator name: [
  (object_pattern [(shorthand_property_identifier_pattern) @name (pair_pattern value: (identifier) @name)])
  (array_pattern (identifier) @name)]) @constant))
(variable_declarator name: (identifier) @name) @variable
(assignment_expression left: [(identifier) (member_expression)] @name
  right: [(arrow_function) (function_expression) (generator_function)]) @function
(assignment_expression left: (member_expression) @name right: (class)) @class
(program (expression_statement (assignment_expression left: (member_expression) @name) @variable))
(pair key: (_) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @method
(export_statement "default" @name value: (class)) @class
(export_statement "default" @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(export_statement "default" @name value: (object)) @constant
(call_expression function: (_) @_callee arguments: (arguments . [(string) (template_string)] @name
  . [(arrow_function) (function_expression) (generator_function)])
  (#match? @_callee "^(describe|it|test|suite|context)($|[.])")) @test
[(arrow_function) (function_expression) (for_statement) (if_statement) (for_in_statement)] @scope
(function_expression name: (_) @name) @expression

; Uses
(call_expression function: [
  (identifier) @reference.call (member_expression object: (_) @receiver property: (_) @reference.call)])
(new_expression constructor: [
  (identifier) @reference.call (member_expression object: (_) @receiver property: (_) @reference.call)])
(import_statement source: (_) @import)
(import_statement (import_clause [
  (identifier) @alias
  (namespace_import (identifier) @alias)
  (named_imports (import_specifier name: (_) @imported alias: (_)? @alias))]) source: (_) @import)
(export_statement source: (_) @import)
(export_statement (export_clause (export_specifier name: (_) @imported alias: (_)? @alias)) source: (_) @import)
(call_expression function: (_) @_callee arguments: (arguments . (string) @import)
  (#any-of? @_callee "require" "import"))
(variable_declarator
  name: [
    (identifier) @alias
    (object_pattern [
      (shorthand_property_identifier_pattern) @imported (pair_pattern key: (_) @imported value: (identifier) @alias)])]
  value: (call_expression function: (identifier) @_callee arguments: (arguments . (string) @import))
  (#eq? @_callee "require"))
