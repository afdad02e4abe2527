"""No module imports itself by way of others, not even for a type or inside a function."""

from configparser import ConfigParser
from graphlib import TopologicalSorter
from pathlib import Path

import grimp


def test_the_modules_can_be_put_in_an_order_in_which_every_import_points_back():
    contracts = ConfigParser()
    contracts.read(Path(__file__).parents[1] / ".importlinter")
    packages = contracts["importlinter"]["root_packages"].split()
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=False, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # A circle raises CycleError, which lists its modules.
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pillion.workspace.workspace") < order.index("pillion.workspace.call")
