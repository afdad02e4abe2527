(from_instruction as: (_) @name) @target
(from_instruction (image_spec name: (_) @name) !as) @target
(arg_instruction (arg_pair name: (_) @name)) @key
(env_instruction (env_pair name: (_) @name)) @key

; Uses
(from_instruction (image_spec name: (_) @import))
