"""`pillion setup semantic`: the model that lets `explore` rank by meaning too. Nothing else ever downloads one."""

import importlib
import os
from pathlib import Path
from typing import Any

import tomlkit

from ...base.system.folders import home
from ...indexers.vectors.model import INSTALL, MODEL_FILES, TOKENIZER_FILE, ModelProblem, embed, has_libraries
from .files import SetupError
from .settings import TOML, as_table, rewrite

MODEL = "Xenova/all-MiniLM-L6-v2"


def set_up(given: str | None) -> str:
    """`given` is a folder that holds a model. Returns what to tell the person."""
    if not has_libraries():
        raise SetupError(f"The model's libraries are missing. {INSTALL}")
    folder = os.path.abspath(os.path.expanduser(given)) if given else _fetched()
    try:
        embed(folder, ["a trial"], 16)
    except ModelProblem as problem:
        raise SetupError(f"Nothing was changed: {problem}.") from None

    def with_model(text: str) -> str:
        settings = tomlkit.parse(text)
        if "semantic" not in settings:
            return "\n".join(filter(None, [text, printed(folder)]))
        as_table(settings["semantic"], _settings(), "`semantic`")["model"] = folder
        return settings.as_string()

    rewrite(_settings(), TOML, with_model)
    return f"Set up the model in {folder}, in {_settings()}.\n`explore` now ranks by meaning too, as vectors get ready."


def remove() -> str | None:
    """None if no model was set up."""

    def without_model(text: str) -> str:
        settings = tomlkit.parse(text)
        if "semantic" in settings:
            del settings["semantic"]
        return settings.as_string()

    if not _settings().exists() or not rewrite(_settings(), TOML, without_model):
        return None
    return f"Removed the model's setting, from {_settings()}. Its files stay where they are."


def printed(folder: str) -> str:
    return tomlkit.dumps({"semantic": {"model": folder}})


def _settings() -> Path:
    return Path(home("config"), "config.toml")


def _fetched() -> str:
    """Into Hugging Face's own cache, which other programs share."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    hub: Any = importlib.import_module("huggingface_hub")
    try:
        folder = os.path.dirname(hub.hf_hub_download(MODEL, TOKENIZER_FILE))
        hub.hf_hub_download(MODEL, MODEL_FILES[0])
    except Exception as error:  # The network's errors, the hub's and the disk's have no class in common.
        advice = "`--model FOLDER` takes a copy that you have."
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise SetupError(f"{MODEL} could not be fetched ({cause}). {advice}") from None
    return folder
