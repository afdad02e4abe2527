(call target: (identifier) @_callee (arguments . [(alias) (dot) (atom)] @name) (#eq? @_callee "defmodule")) @module
(call target: (identifier) @_callee (arguments . (alias) @name) (#eq? @_callee "defprotocol")) @interface
(call target: (identifier) @_callee (arguments . (alias) @name) (#eq? @_callee "defimpl")) @extension
(call target: (identifier) @_callee
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (#match? @_callee "^def(p|macrop?|guardp?|delegate|np?)?$")) @function
; The definition of an operator.
(call target: (identifier) @_callee (arguments . (binary_operator operator: _ @name))
  (#match? @_callee "^def(p|macrop?)?$") (#not-eq? @name "when")) @function
(unary_operator operand: (call target: (identifier) @_callee (arguments . (binary_operator
    left: [(identifier) @name (call target: (identifier) @name)] operator: "::")))
  (#any-of? @_callee "type" "typep" "opaque")) @type
(unary_operator operand: (call target: (identifier) @_callee (arguments . [
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "::")
    (binary_operator left: (binary_operator left: (call target: (identifier) @name)) operator: "when")]))
  (#any-of? @_callee "callback" "macrocallback")) @declaration
; A module's attributes, but for those that the language gives a meaning.
(unary_operator operator: "@" operand: (call target: (identifier) @name)
  (#not-match? @name "^((module|type|short)?doc|spec|impl|typep?|opaque|(macro|optional_)?callbacks?|behaviour)$")
  (#not-match? @name "^((module|describe)?tag|deprecated|derive|compile|dialyzer|enforce_keys|(before|after)_compile)$")
) @constant
(call target: (identifier) @_callee (arguments . (string) @name) (do_block)
  (#any-of? @_callee "describe" "test" "property")) @test

; Uses
(call target: (identifier) @reference.call
  (#not-match? @reference.call "^(def[a-z]*|alias|import|require|use|case|cond|if|unless|with|for|quote|doc|spec)$"))
(call target: (dot left: (_) @receiver right: (identifier) @reference.call))
(binary_operator operator: "|>" right: (identifier) @reference.call)
(alias) @reference.type
(call target: (identifier) @_callee (arguments . [(alias) @import (dot left: (alias) @import (tuple (alias) @imported))])
  (#any-of? @_callee "alias" "import" "require" "use"))
