"""XML."""

from ..grammars import TEMPLATE_TAG, Blocks, Grammar, SyntaxJudge

GRAMMARS = (
    Grammar(
        "xml",
        "XML",
        ".xml .xsd .xsl .xslt .svg .plist .xaml .csproj .fsproj .vbproj .props .targets .resx .wsdl",
        is_code=False,
        loader="tree_sitter_xml:language_xml",
        defining_line=r"""\b(?:id|name)=["']NAME["']""",
        # The root, and three levels within it.
        max_definition_depth=7,
        blocks=Blocks(lists="content", never="CharData prolog", one_liners="element"),
        judge=SyntaxJudge("formats.data:xml_faults"),
        template_tag=TEMPLATE_TAG,
    ),
)
