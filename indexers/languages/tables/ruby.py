"""Ruby."""

from ..grammars import Blocks, Grammar, Mask, Scopes
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "ruby",
        "Ruby",
        ".rb .rake .gemspec .ru .podspec .jbuilder",
        file_names="Gemfile Rakefile Guardfile Podfile Vagrantfile Brewfile Fastfile",
        interpreters="ruby",
        loader="tree_sitter_ruby:language",
        scopes=Scopes(
            selves="self",
            has_implicit_self=True,
            constructor="initialize",
            rebinds_self=r"\b(?:instance|class|module)_(?:eval|exec)\b|\.new\b.* do\b",
        ),
        definers="def class module alias",
        defining_line=r"^[ \t]*(?:attr_\w+|alias_method|define_method)\b.*:NAME\b"
        r"|^[ \t]*(?:class|module) [\w:]+::NAME\b",
        separator="::",
        qualifies_names=True,
        gaps=(
            # A method of one line whose call has no parentheses, and a symbol of signs beyond ASCII.
            Mask(r"""\bdef [\w.?!]++(?:\(.*?\))? = ([a-z_][\w.?!]*+ (?!do\b)[\w"':@].*[^\s,])(?=\n)""", put="0"),
            Mask(r":([\x80-\xff]++)", fill="_"),
        ),
        blocks=Blocks(
            lists="body_statement block_body then else ensure begin do",
            bodies="body_statement block_body then do",
            clauses="elsif else when in_clause rescue ensure",
            chained="elsif",
            never="heredoc_body string_content",
            one_liners="method singleton_method class module singleton_class if unless while until for case when "
            "in_clause pair",
            continuers="else|elsif|when|in|rescue|ensure|end|private|protected|public",
            closers="end",
            heredoc="heredoc_body",
        ),
        template_tag="<%.*",
    ),
)

LANGUAGE = Language(
    "Ruby",
    dict.fromkeys((".rb", ".rake", ".gemspec", ".ru"), "ruby"),
    markers=("Gemfile",),
    configuration=("Gemfile.lock", ".rubocop.yml"),
    embedded_in=(".erb", ".haml", ".slim"),
    identifier=r"@{0,2}[^\W\d]\w*[?!]?",
    keywords="alias and begin break case class def do else elsif end ensure false for if in module next nil not or "
    "redo rescue retry return self super then true undef unless until when while yield",
)
_GEMS = "this repository's Gemfile and plugins"
SERVERS = (
    ServerKind("ruby-lsp", LANGUAGE, ("ruby-lsp",), "gem install ruby-lsp", is_tested=False, runs=_GEMS),
    ServerKind(
        "solargraph",
        LANGUAGE,
        ("solargraph", "stdio"),
        "gem install solargraph",
        # Both are off by default.
        options={"diagnostics": True, "formatting": True},
        settings={"solargraph": {"diagnostics": True, "formatting": True}},
        is_tested=False,
        runs=_GEMS,
    ),
    ServerKind(
        "rubocop",
        LANGUAGE,
        ("rubocop", "--lsp"),
        "gem install rubocop",
        is_second=True,
        configured_by=((".rubocop.yml", ""),),
        is_tested=False,
        runs=_GEMS,
        checks_files_alone=True,
    ),
)
