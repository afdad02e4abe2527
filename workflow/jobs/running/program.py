"""Which `pi` runs a child agent."""

import os
from collections.abc import Iterator, Mapping

from ....workspace.call import Call
from ....workspace.settings.files import SettingsFiles
from ....workspace.state.search_path import folders_on_path
from ....workspace.state.trust import Supplied, Trust, trust_notice


def pi_for(call: Call) -> str | None:
    """The first on the caller's PATH that may run. None if there is none at all."""
    trust = call.workspace.trust
    untrusted = [each for each in trust.program_folders(call.environment).values() if not trust.covers(each)]
    passed_over: list[Supplied] = []
    for program in _programs(call.environment):
        if (supplied := trust.program(program)) and not trust.covers(supplied):
            passed_over.append(supplied)
            continue
        if passed_over or untrusted:
            call.note(trust_notice([*passed_over, *untrusted]))
        return program
    trust.require(passed_over, "No child was started.")
    return None


def supplied_for_children(
    root: str, _settings: SettingsFiles, trust: Trust, environment: Mapping[str, str]
) -> Iterator[Supplied]:
    # `npx pi` puts this folder on the agent's PATH, and not on that of the person who trusts.
    packages = os.path.join(root, "node_modules", ".bin")
    if os.path.isfile(os.path.join(packages, "pi")):
        environment = {"PATH": os.pathsep.join([packages, *folders_on_path(environment)])}
    yield from filter(None, map(trust.program, _programs(environment)))
    yield from trust.program_folders(environment).values()


def _programs(environment: Mapping[str, str]) -> Iterator[str]:
    places = (os.path.join(folder, "pi") for folder in folders_on_path(environment))
    return (place for place in places if os.path.isfile(place) and os.access(place, os.X_OK))
