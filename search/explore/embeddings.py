"""The optional model's part in a ranking. Whatever is wrong with it gives the plain ranking, and is told once."""

import os
from typing import TYPE_CHECKING

from ...base.system.files import signature
from ...indexers.definitions.definition_index import DefinitionIndex, IndexedFile
from ...indexers.definitions.reader import Reader
from ...indexers.vectors.model import INSTALL, ModelProblem, has_libraries, model_file
from ...indexers.vectors.texts import as_prose
from ...workspace.call import Call
from ...workspace.workspace import Workspace
from .ranking import Likeness

if TYPE_CHECKING:
    from ...indexers.vectors.vector_index import VectorIndex

_NEAREST_FILES = 12
_MAX_QUERY_WORDS = 150


class Embeddings:
    """Follows the `[semantic]` setting. It is used while the definition index is held for reading."""

    def __init__(self, index: DefinitionIndex, workspace: Workspace, release: str) -> None:
        self._index, self._workspace, self._release = index, workspace, release
        self._has_libraries = has_libraries()
        self._label: str | None = None
        self._vectors: VectorIndex | None = None
        self._told: set[str] = set()

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()

    def likeness(self, call: Call, reader: Reader, query: str) -> Likeness | None:
        folder = call.settings.semantic.model
        if folder is None:
            return None
        vectors = None
        try:
            vectors = self._under(os.path.expanduser(folder))
            wanted = vectors.of_query(as_prose(query, _MAX_QUERY_WORDS), call.check_cancelled)
        except ModelProblem as problem:
            if vectors:
                vectors.problem = str(problem)
            self._tell(call, f"{problem}. `pillion setup semantic` sets a model up")
            return None
        files, means, lacking = vectors.means(list(reader.files.values()))
        nearest: list[int] = (-(means @ wanted)).argsort()[:_NEAREST_FILES].tolist() if files else []

        def of_chunks(file: IndexedFile) -> list[float] | None:
            chunks = vectors.of_chunks(file, len(wanted))
            return None if chunks is None else (chunks @ wanted).tolist()

        return Likeness([files[position] for position in nearest], of_chunks, lacking)

    def _under(self, folder: str) -> "VectorIndex":
        if not self._has_libraries:
            raise ModelProblem(f"the model's libraries are missing. {INSTALL.removesuffix('.')}")
        # It needs numpy, which comes with the extra.
        from ...indexers.vectors.vector_index import VectorIndex

        label = repr((self._release, folder, signature(os.path.realpath(model_file(folder)))))
        if self._vectors is None or label != self._label:
            if self._vectors:
                self._vectors.stop()
            view = self._workspace.view
            self._vectors = VectorIndex(
                self._index, self._workspace.cache_folder, folder, label, lambda path: view.load(path).text
            )
            self._label = label
        if self._vectors.problem:
            raise ModelProblem(self._vectors.problem)
        return self._vectors

    def _tell(self, call: Call, cause: str) -> None:
        if cause not in self._told:
            self._told.add(cause)
            call.note(f"Answers are ranked by their words alone: {cause}.")
