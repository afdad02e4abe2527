"""Tracked files that the list lacks, as the few places that a reply can name."""

import os
from functools import partial

from ...base.kernel.lists import Mask, positions_in
from ...indexers.content.text import Skip
from ...indexers.files.tree import Unlisted, folder_of
from .skipped import Place

# Every reply goes through them, so more are told by the folders above them.
_MAX_PLACES = 20


def places_of(unlisted: Unlisted, chosen: Mask) -> dict[str, Skip]:
    return unlisted.table.remembered((Place, chosen), partial(_places, unlisted, chosen)) if chosen else {}


def _places(unlisted: Unlisted, chosen: Mask) -> dict[str, Skip]:
    groups: dict[str, list[int]] = {}
    for position in positions_in(chosen):
        groups.setdefault(unlisted.places[position], []).append(position)
    while len(groups) > _MAX_PLACES:
        depths = {place: place.rstrip("/").count("/") for place in groups}
        deepest = max(depths.values())
        for place in (place for place, depth in depths.items() if depth == deepest):
            groups.setdefault(folder_of(place[:-1]), []).extend(groups.pop(place))
    places: dict[str, Skip] = {}
    for name, positions in groups.items():
        place, paths = Place(name), [unlisted.table.paths[position] for position in positions]
        place.files = len(paths)
        place.samples = list({os.path.splitext(path)[1] or os.path.basename(path): path for path in paths}.values())
        places[place] = "ignored" if unlisted.ignored >> positions[0] & 1 else "sparse"
    return places
