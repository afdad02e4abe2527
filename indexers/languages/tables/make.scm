(rule (targets (_) @name) (#not-match? @name "^[.][A-Z_]+$")) @target
(define_directive name: (_) @name) @macro
(variable_assignment name: (_) @name) @key
(shell_assignment name: (_) @name) @key

; Uses
(prerequisites (word) @reference.call)
(variable_reference (word) @reference.value)
(include_directive filenames: (list (_) @import))
