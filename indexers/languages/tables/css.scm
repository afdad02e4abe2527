(rule_set (selectors (_) @name) (#not-match? @name "^/[*/]")) @rule
(keyframes_statement (keyframes_name) @name) @rule
(media_statement "@media" @name (_) @name . (block)) @rule
(supports_statement "@supports" @name (_) @name . (block)) @rule
(at_rule (at_keyword) @name (_)? @name . (block)) @rule
(declaration (property_name) @name (#match? @name "^--")) @field

; Uses
(import_statement (string_value) @import)
