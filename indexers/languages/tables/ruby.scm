(module name: (_) @name) @module
(class name: (_) @name) @class
(method name: (_) @name) @method
(singleton_method name: (_) @name) @method
(alias name: (_) @name) @method
(assignment left: [(constant) (scope_resolution)] @name) @constant
(operator_assignment left: (constant) @name) @constant
(call !receiver method: (identifier) @_callee arguments: (argument_list (simple_symbol) @name)
  (#match? @_callee "^attr(_reader|_writer|_accessor)?$")) @field
(call method: (identifier) @_callee arguments: (argument_list . [(simple_symbol) (string)] @name)
  (#any-of? @_callee "alias_method" "define_method")) @method
(call method: (identifier) @_callee arguments: (argument_list . [(string) (constant) (scope_resolution)] @name) block: (_)
  (#any-of? @_callee "describe" "context" "it" "test" "specify" "feature" "scenario")) @test
(call !receiver method: (identifier) @_callee
  arguments: (argument_list . [(simple_symbol) @name (string) @name (pair key: (_) @name)])
  (#eq? @_callee "task")) @target

; Uses
(call receiver: (_)? @receiver method: (identifier) @reference.call)
; A name alone on its line calls a method.
(body_statement (identifier) @reference.call)
(constant) @reference.type
(call !receiver method: (identifier) @_callee arguments: (argument_list . (string) @import)
  (#any-of? @_callee "require" "require_relative" "load"))
