"""What is kept between one exploration and the next."""

from collections.abc import Callable

from ...indexers.definitions.definition_index import DefinitionIndex
from ...indexers.files.file_list import FileList
from ...indexers.languages.registry import Grammars
from ...workspace.workspace import Workspace
from .embeddings import Embeddings
from .overview import Popularity


class Exploring:
    """The definition index, and what is derived from it."""

    def __init__(self, workspace: Workspace, files: FileList, grammars: Callable[[], Grammars], release: str) -> None:
        settings = workspace.settings
        self.index = DefinitionIndex(files, workspace.cache_folder, lambda: settings.current, grammars, release)
        self.popularity = Popularity(self.index)
        self.embeddings = Embeddings(self.index, workspace, release)

    def close(self) -> None:
        self.embeddings.close()
        self.index.close()
