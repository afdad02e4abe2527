(function_definition name: (_) @name) @function
(program (variable_assignment name: (variable_name) @name) @variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @variable)

; Uses
(command name: (command_name (word) @reference.call))
(command name: (_) @_callee . argument: (_) @import (#any-of? @_callee "source" "."))
