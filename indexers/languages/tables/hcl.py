"""HCL, the language of Terraform."""

from ..grammars import Blocks, Grammar
from ..servers import Language, ServerKind

GRAMMARS = (
    Grammar(
        "hcl",
        "HCL",
        ".tf .tfvars .hcl .tofu .nomad",
        loader="tree_sitter_hcl:language",
        defining_line=r"""^[a-z]+ (?:"[\w-]+" )?"NAME" """,
        blocks=Blocks(
            lists="body object tuple function_arguments",
            bodies="body function_arguments",
            never="body object_start object_end tuple_start tuple_end",
            one_liners="block attribute object_elem",
        ),
    ),
)

LANGUAGE = Language(
    "Terraform",
    {".tf": "terraform", ".tfvars": "terraform-vars"},
    configuration=(".terraform.lock.hcl",),
    identifier=r"[^\W\d][\w-]*",
)
SERVERS = (
    ServerKind(
        "terraform-ls",
        LANGUAGE,
        ("terraform-ls", "serve"),
        "brew install hashicorp/tap/terraform-ls",
        is_tested=False,
        runs="the providers that this repository has installed",
    ),
)
