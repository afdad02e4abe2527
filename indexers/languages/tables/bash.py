"""Bash, and the POSIX shell."""

from ..grammars import Blocks, Grammar, Mask, SyntaxJudge
from ..servers import Language, ServerKind

BASH = Grammar(
    "bash",
    "Bash",
    ".sh .bash .bashrc .bash_profile .profile",
    interpreters="sh bash dash",
    loader="tree_sitter_bash:language",
    definers="function",
    # The patterns of `case` end in a lone parenthesis, and a brace after an error turns into a word.
    brackets="{}",
    counts_brackets=False,
    blocks=Blocks(
        lists="do_group case_statement case_item if_statement elif_clause else_clause",
        bodies="compound_statement do_group",
        clauses="elif_clause else_clause",
        never="string_content heredoc_body",
        one_liners="case_item case_statement elif_clause else_clause for_statement function_definition if_statement "
        "while_statement",
        continuers="else|elif|then|do|done|fi|esac",
        closers="done|fi|esac",
    ),
    masks=(
        # A base before a variable, and the redirection for reading and writing.
        Mask(r"10#(?=\$)"),
        Mask("<>", template="> "),
        # `echo {é,ü}` is valid, but the grammar hands what follows `{` or `{1..` to C's `isdigit`, and may crash.
        Mask(r"\{(?:\d*+\.\.)?\d*+([\x80-\xff]+)", fill="_"),
    ),
    # Extended globs.
    gaps=(Mask(r"[!@+*?]\([^()\s]*+\)", fill="_"),),
    judge=SyntaxJudge("formats.bash:faults", only_confirms=True),
)
GRAMMARS = (BASH,)

LANGUAGE = Language("Bash", dict.fromkeys((".sh", ".bash"), "shellscript"), is_optional=True, shared=None)
SERVERS = (
    ServerKind(
        "bash-language-server",
        LANGUAGE,
        ("bash-language-server", "start"),
        "npm install --global bash-language-server",
        diagnostics="push",
        ready_on="log",
        ready_log="BackgroundAnalysis: (?:Completed|failed|skipping)",
        checks_files_alone=True,
    ),
)
