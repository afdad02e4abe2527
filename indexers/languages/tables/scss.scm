(mixin_statement name: (_) @name) @function
(function_statement name: (_) @name) @function
(stylesheet (declaration (property_name) @name (#match? @name "^[$]")) @key)

; Uses
(include_statement (identifier) @reference.call)
(call_expression (function_name) @reference.call)
(use_statement (string_value) @import)
(forward_statement (string_value) @import)
