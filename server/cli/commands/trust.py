"""`pillion trust`. It is no tool and has no method, so that no agent can be offered it."""

import argparse
import sys

from ....base.errors import Refusal
from ....base.vcs.roots import find_root
from ....proxy.client.survey import supplied_for_servers
from ....workflow.checks.configured import supplied_for_checks
from ....workflow.git.git import supplied_for_version_control
from ....workflow.jobs.running.program import supplied_for_children
from ....workflow.lanes.worktrees import supplied_for_lanes
from ....workflow.quests.packs import supplied_for_quests
from ....workspace.settings.files import SettingsFiles
from ....workspace.state.search_path import leave_workspace_off_path
from ....workspace.state.trust import Trust
from ...client.link import Unavailable, real_folder
from ..asking import agrees
from ..calling import print_text

# Each lists what the workspace supplies to run for one feature.
SOURCES = (
    supplied_for_servers,
    supplied_for_checks,
    supplied_for_lanes,
    supplied_for_quests,
    supplied_for_version_control,
    supplied_for_children,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--yes", action="store_true", help="Show them, and trust them without asking.")
    choice.add_argument("--revoke", action="store_true", help="Withdraw all trust from this repository.")


def run(arguments: argparse.Namespace) -> int:
    root = find_root(real_folder())
    try:
        trust = Trust(root)
        if arguments.revoke:
            print("Trust is withdrawn." if trust.revoke() else "Nothing was trusted.")
            return 0
        return _ask(root, trust, arguments.yes)
    except (Refusal, OSError) as error:
        raise Unavailable(str(error)) from None


def _ask(root: str, trust: Trust, yes: bool) -> int:
    settings, environment = SettingsFiles(root, trust), leave_workspace_off_path(root)
    supplied = [
        *settings.loosening,
        *(each for source in SOURCES for each in source(root, settings, trust, environment)),
    ]
    digests = {each: trust.digest(each) for each in supplied}
    for problem in settings.problems:
        print(f"pillion: {problem}", file=sys.stderr)
    if not digests:
        print("This workspace supplies nothing to run, so there is nothing to trust.")
        return int(bool(settings.problems))
    new = [each for each in digests if not trust.covers(each)]
    listed = (f"  {'new    ' if each in new else 'trusted'}  {_visible(each.label)}" for each in digests)
    print_text("\n".join(["This workspace supplies these, to be run with your rights:", *listed]))
    if not new:
        print("All are trusted already.")
        return 0
    if not (yes or agrees("Trust them?", "Nothing was trusted")):
        print("Nothing was trusted.")
        return 1
    trust.grant(digests.items())
    print("Trusted, until they change.")
    return 0


def _visible(label: str) -> str:
    """A command must not be able to hide part of itself with control characters."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in label)
