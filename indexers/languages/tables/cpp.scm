(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @namespace
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @concept

; Uses
(call_expression function: [
  (template_function name: (_) @reference.call)
  (field_expression argument: (_) @receiver field: (template_method name: (_) @reference.call))
  (qualified_identifier scope: (_) @receiver name: [
    (identifier) @reference.call
    (template_function name: (_) @reference.call)
    (qualified_identifier name: (identifier) @reference.call)])])
