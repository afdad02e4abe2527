"""Running a sentence model in ONNX form. This needs the extra `semantic`, and runs in a worker or in `setup`."""

import importlib
import importlib.util
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from ...base.system.workers.worker_call import restart_clock

INSTALL = "Install Pillion with its extra, as `pillion[semantic]`."
TOKENIZER_FILE = "tokenizer.json"
# Where a folder may have the model, the quickest first.
MODEL_FILES = "onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"


class ModelProblem(Exception):
    """The model cannot be used. The message says why."""


def has_libraries() -> bool:
    return all(map(importlib.util.find_spec, ("numpy", "onnxruntime", "tokenizers")))


def model_file(folder: str) -> str:
    paths = (os.path.join(folder, name) for name in MODEL_FILES)
    found = next(filter(os.path.isfile, paths), None)
    if found is None or not os.path.isfile(os.path.join(folder, TOKENIZER_FILE)):
        raise ModelProblem(f"{folder} does not hold both a model.onnx and a {TOKENIZER_FILE}")
    return found


def embed(folder: str, texts: Sequence[str], max_tokens: int) -> list[bytes]:
    """Each text's direction, a signed byte for each dimension."""
    import numpy as np

    try:
        tokenizer, truncation, session = _loaded(folder)
        vectors: list[bytes] = []
        # One at a time: a quantised model's result for a text depends on the others in its batch.
        for text in texts:
            restart_clock()
            ids = np.array([tokenizer.encode(text, padding=None, truncation=truncation(max_tokens)).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            states = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0][0]
            vectors.append(as_bytes(np.atleast_2d(states).mean(axis=0)))
    except ModelProblem:
        raise
    except Exception as error:  # The folder may hold anything, and the libraries have many kinds of error.
        raise ModelProblem(f"the model in {folder} does not run ({str(error).strip()[:200]})") from None
    return vectors


def as_bytes(vector: Any) -> bytes:
    return (vector * (127 / (float(abs(vector).max()) or 1))).round().astype("int8").tobytes()


@cache
def _loaded(folder: str) -> tuple[Any, Any, Any]:
    # Its official builds report their use to their maker, unless this is set before they are imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime: Any = importlib.import_module("onnxruntime")
    tokenizers: Any = importlib.import_module("tokenizers")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    session = runtime.InferenceSession(model_file(folder), options, providers=["CPUExecutionProvider"])
    return (
        tokenizers.Tokenizer.from_file(os.path.join(folder, TOKENIZER_FILE)).compile(),
        tokenizers.Truncation,
        session,
    )
