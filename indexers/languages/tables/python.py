"""Python."""

from ..grammars import Blocks, Grammar, Mask, Scopes, SyntaxJudge
from ..patterns import bracketed
from ..servers import ImportOrder, Interpreter, Language, Packages, ServerKind

_NESTED = bracketed("[]", 2)

PYTHON = Grammar(
    "python",
    "Python",
    ".py .pyi .pyw",
    interpreters="python pypy",
    loader="tree_sitter_python:language",
    scopes=Scopes(
        is_closed=True,
        separator=".",
        folder_files="__init__",
        has_packages=True,
        selves="self cls",
        binds_in_order=True,
        property_sign=r"@[\w.]*(?:property|\.setter)\b",
        constructor="__init__",
    ),
    definers="def class type",
    has_layout=True,
    chained_type="assignment",
    blocks=Blocks(
        lists="block",
        bodies="block",
        clauses="elif_clause else_clause except_clause finally_clause",
        decorators="decorator",
        wrappers="decorated_definition",
        never="string_content",
        one_liners="case_clause class_definition decorated_definition elif_clause else_clause except_clause "
        "finally_clause for_in_clause for_statement function_definition if_clause if_statement "
        "match_statement pair try_statement while_statement with_clause with_item with_statement",
        continuers="else|elif|except|finally",
    ),
    # The default of a type parameter.
    gaps=(
        Mask(rf"=(?:[^\[\],]|{_NESTED}|(?!))++", within=rf"\b(?:class|def|type) \w++\[(?:[^\[\]]|{_NESTED}|(?!))*+\]"),
    ),
    judge=SyntaxJudge("python:parse_with_python", only_confirms=True),
)
GRAMMARS = (PYTHON,)

LANGUAGE = Language(
    "Python",
    {".py": "python", ".pyi": "python"},
    markers=("pyproject.toml", "setup.py", "setup.cfg", "ty.toml", "pyrightconfig.json", ".venv"),
    groups=(("pyproject.toml", r"(?m)^[ \t]*\[tool\.uv\.workspace\]"),),
    locks=("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "requirements.txt"),
    embedded_in=(".ipynb", ".pyx"),
    program_folders=(".venv/bin", "venv/bin", "node_modules/.bin"),
    package_folders=(
        "{venv}/lib/*/site-packages",
        "{system}/lib/python*/*-packages",
        "{system}/local/lib/python*/*-packages",
        # pyenv's, whose interpreter is a shim.
        "{system}/versions/*/lib/python*/site-packages",
        "{home}/.local/lib/python*/site-packages",
    ),
    packages=Packages(
        installed=("*.dist-info", "*.egg-info"),
        name=r"([^-./]+)",
        importing=r"(?:^|[;:])[ \t]*(?:from[ \t]+|import[ \t]+(?:[\w. ]+,[ \t]*)*)(NAMES)\b",
    ),
    keywords="False None True and as assert async await break class continue def del elif else except finally for "
    "from global if import in is lambda nonlocal not or pass raise return try while with yield",
    opaque=r"\bimport\s+\*|^def __getattr__\b",
    shared=None,
    passes_modules=True,
    exports_imports=True,
    infers_attributes=True,
    path_files=("*.pth", "PYTHONPATH"),
    library_landmark="os.py",
    import_order=ImportOrder(
        r"^(?P<kind>[ \t]*(?:from|import) )(?!__future__)(?P<name>[\w.]+)"
        r"(?: as \w+| import (?:[\w ,]+|\([^()]*\)))?$",
        ignores_case=True,
        demand=r"""\bisort\b|select\s*=\s*\[[^\]]*["'](?:I|I001|ALL)["']""",
        demanded_in=("pyproject.toml", "ruff.toml", ".ruff.toml", "setup.cfg", "tox.ini", ".pre-commit-config.yaml"),
    ),
)

_PYTHONS = (".venv/bin/python", "venv/bin/python")
_RUN_PYTHON = Interpreter(_PYTHONS, on_path=("python3", "python"), import_path="PYTHONPATH")


def _pyright(name: str, install: str) -> ServerKind:
    return ServerKind(
        name,
        LANGUAGE,
        (f"{name}-langserver", "--stdio"),
        install,
        interpreter=_RUN_PYTHON,
        settings={"python": {"pythonPath": "{interpreter}"}},
        diagnostics="pull",
        # Its other errors name their rule.
        syntax_codes="(?i)(?:based)?pyright",
        skips_silently=True,
        infers_returns=True,
        ready_on="log",
        ready_log=r"Found \d+ source file|No source files found",
        knows_project=True,
    )


SERVERS = (
    ServerKind(
        "ty",
        LANGUAGE,
        ("ty", "server"),
        "pipx install ty",
        interpreter=Interpreter(_PYTHONS, on_path=("python3", "python"), is_run=False),
        environment={"VIRTUAL_ENV": "{venv}"},
        needs_folder_events=True,
        syntax_codes="invalid-syntax",
        diagnostics="pull",
        skips_silently=True,
        knows_project=True,
    ),
    _pyright("basedpyright", "pipx install basedpyright"),
    _pyright("pyright", "npm install --global pyright"),
    ServerKind(
        "pylsp",
        LANGUAGE,
        ("pylsp",),
        "pipx install 'python-lsp-server[pyflakes]'",
        runs="plugins that can load this repository's code",
        interpreter=_RUN_PYTHON,
        settings={"pylsp": {"plugins": {"jedi": {"environment": "{interpreter}"}}}},
        diagnostics="versioned",
        linter="pyflakes",
        checks_files_alone=True,
        searches_disk=True,
        environment={"XDG_CACHE_HOME": "{cache}/parsed"},
        cache_by_time="XDG_CACHE_HOME",
        max_files=30,
    ),
    ServerKind(
        "ruff",
        LANGUAGE,
        ("ruff", "server"),
        "pipx install ruff",
        is_second=True,
        configured_by=(("ruff.toml", ""), (".ruff.toml", ""), ("pyproject.toml", r"(?m)^[ \t]*\[tool\.ruff[\].]")),
        environment={"RUFF_CACHE_DIR": "{cache}"},
        checks_files_alone=True,
    ),
)
