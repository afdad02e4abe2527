; An element goes by its `id` or `name`, and without those by its tag.
(element (_ (Attribute (Name) @_name (AttValue) @name)) (#match? @_name "^([a-z]+:)?([iI]d|[nN]ame)$")) @element
(element [(STag . (Name) @name) (EmptyElemTag . (Name) @name)] @_tag
  (#not-match? @_tag "[\\s:]([iI]d|[nN]ame)\\s*=")) @element
