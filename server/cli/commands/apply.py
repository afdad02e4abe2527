"""`pillion apply`."""

import argparse

from ....base.errors import Refusal
from ....base.jsonrpc import REFUSED
from ....handlers.tools.files import TOOLS
from ....hashline.patch import parse_patch
from ....hashline.unified import is_unified, parse_unified
from ..calling import add_json, add_session, call, report_error, text_chunks
from ..tool_command import present

_APPLY = next(tool for tool in TOOLS if tool.name == "apply")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "patches", nargs="*", metavar="PATCH", help="Patches or diffs. Default, or `-`: standard input."
    )
    parser.add_argument("--dry-run", action="store_true", help="Print the diff and change nothing.")
    add_session(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    patches: list[str] = []
    for name in arguments.patches or ["-"]:
        patches.append("".join(text_chunks(name)))
        # Each alone, so that an error names its file and a patch with no header cannot join the one before.
        try:
            (parse_unified if is_unified(patches[-1]) else parse_patch)(patches[-1])
        except Refusal as refusal:
            message = f"{'standard input' if name == '-' else name}: {refusal.message}"
            error = {"code": REFUSED, "message": message, "data": {"reason": refusal.reason}}
            return report_error(error, arguments.json)
    params = {"dryRun": arguments.dry_run, "session": arguments.session}
    if len(set(map(is_unified, patches))) > 1:
        requests = [{"method": "apply", "params": {"input": patch}} for patch in patches]
        return present(_APPLY, arguments, call("pillion/batch", params | {"requests": requests}))
    return present(_APPLY, arguments, call(_APPLY.method, params | {"input": "\n".join(patches)}))
