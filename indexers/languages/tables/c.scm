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
; A function that a macro defines, such as `TEST(a, b) {`, is read as a call with no semicolon.
(expression_statement (call_expression function: (identifier) @declarator) (MISSING ";")) @function
(compound_statement) @scope
; A macro outside any function, such as `DEVICE_ATTR(name, ...);`, may define any name that it is given.
([(translation_unit [(expression_statement) (declaration)] @opaque)
  (translation_unit (preproc_ifdef [(expression_statement) (declaration)] @opaque))
  (declaration_list [(expression_statement) (declaration)] @opaque)]
  (#match? @opaque "^(static )?[A-Z][A-Z0-9]*_\\w+[(]") (#not-match? @opaque "^(EXPORT|MODULE)_"))

; Uses
(call_expression function: [
  (identifier) @reference.call (field_expression argument: (_) @receiver field: (field_identifier) @reference.call)])
(type_identifier) @reference.type
(preproc_include path: (_) @import)
