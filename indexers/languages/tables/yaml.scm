(block_mapping_pair key: (_) @name) @key
(flow_pair key: (_) @name) @key
; An item of a list goes by its `name`, as a step of a workflow does.
(block_sequence_item (block_node (block_mapping (block_mapping_pair key: (_) @_key value: (flow_node) @name)))
  (#eq? @_key "name")) @item
[(block_sequence) (flow_sequence)] @scope
