(element [
  (start_tag (attribute (attribute_name) @_name [(quoted_attribute_value (attribute_value) @name) (attribute_value) @name]))
  (self_closing_tag (attribute (attribute_name) @_name (quoted_attribute_value (attribute_value) @name)))]
  (#eq? @_name "id")) @element
; A heading that has text. Its name is the whole element, without the tags.
((element (start_tag (tag_name) @_tag) . [(text) (element) (entity)]) @heading @name (#match? @_tag "^[hH][1-6]$")
  (#match? @name ">\\s*[^<\\s]"))

; Uses
((tag_name) @reference.call (#match? @reference.call "^[A-Z][a-z]"))
(script_element (start_tag (attribute (attribute_name) @_name (quoted_attribute_value (attribute_value) @import)))
  (#eq? @_name "src"))
