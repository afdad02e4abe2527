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
; A macro in the place of an item may define any name that it is given. In other macros a keyword tells.
(source_file (macro_invocation (token_tree) @opaque))
(source_file (expression_statement (macro_invocation (token_tree) @opaque)))
(declaration_list (macro_invocation (token_tree) @opaque))
(token_tree ["fn" "struct" "enum" "trait" "type" "mod"] . (identifier) @opaque)

; Uses
(call_expression function: [
  (identifier) @reference.call
  (field_expression value: (_) @receiver field: (_) @reference.call)
  (scoped_identifier path: (_) @receiver name: (_) @reference.call)])
(generic_function function: [
  (identifier) @reference.call
  (field_expression value: (_) @receiver field: (_) @reference.call)
  (scoped_identifier path: (_) @receiver name: (_) @reference.call)])
(macro_invocation macro: (identifier) @reference.call)
; A macro's arguments are only tokens, so there a name before a parenthesis counts as a call.
(token_tree (identifier) @reference.call . (token_tree "("))
(type_identifier) @reference.type
(mod_item name: (_) @import !body)
(use_declaration argument: [
  (identifier) @import
  (scoped_identifier path: (_) @import name: (_) @imported)
  (use_as_clause path: (scoped_identifier path: (_) @import name: (_) @imported) alias: (_) @alias)
  (use_wildcard (_) @import "*" @imported)])
(scoped_use_list path: (_) @import list: (use_list [
  (identifier) @imported (scoped_identifier) @imported (self) @imported
  (use_as_clause path: (_) @imported alias: (_) @alias)]))
