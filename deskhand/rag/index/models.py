"""The pretrained models: where they come from, where they are kept, and how they are run."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deskhand.domain.errors import UnavailableError
from deskhand.rag.index import bucket
from deskhand.runtime import environment
from deskhand.runtime.paths import cache_dir

type Floats = NDArray[np.float32]

_GRAPH, _WEIGHTS, _TOKENIZER = "graph.onnx", "graph.onnx.data", "tokenizer.json"


@dataclass(frozen=True)
class OnnxModel:
    name: str  # changes whenever the prepared files would
    repository: str
    revision: str
    weights: str  # an ONNX graph, or safetensors that `graph` turns into one
    files: tuple[str, ...]  # as prepared


ENCODER = OnnxModel(
    "all-MiniLM-L6-v2-751bff3",
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    "onnx/model_quantized.onnx",
    (_GRAPH, _WEIGHTS, _TOKENIZER),
)
RERANKER = OnnxModel(
    "ms-marco-MiniLM-L6-v2-233902d",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "model.safetensors",
    (_GRAPH, _WEIGHTS),  # it reads the encoder's tokens
)


def model_files() -> dict[str, Path]:
    """What a deployment uploads: each key in the bucket, and the prepared file for it."""
    return {
        _key(model, file): _folder(model) / file
        for model in (ENCODER, RERANKER)
        for file in model.files
    }


class Network:
    """A model that loads on first use. Safe to share between threads."""

    def __init__(self, model: OnnxModel) -> None:
        self._model = model
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def tokens(self, text: str) -> list[int]:
        """Without the marks that open and close an input. A typed "[SEP]" stays text."""
        encoding = self._parts()[0].encode(
            text.encode(errors="replace").decode(),
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        )
        return list(encoding.ids)

    def run(self, **rows: Sequence[int]) -> Floats:
        # One input at a time: padding wastes work, and int8 results would depend on the batch.
        feed = {name: np.array([row], np.int64) for name, row in rows.items()}
        output: Floats = self._parts()[1].run(None, feed)[0][0]
        return output

    def _parts(self) -> tuple[Any, Any]:
        with self._loading:
            if self._loaded is None:
                self._loaded = _load(self._model)
            return self._loaded


def on_all_cores[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return list(cores().map(work, items)) if len(items) > 1 else [work(item) for item in items]


@cache
def cores() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8), thread_name_prefix="model")


def _load(model: OnnxModel) -> tuple[Any, Any]:
    # It reads this as it is imported. Its own switch comes after the first event is queued.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole inputs run side by side instead
    options.enable_mem_pattern = False  # every input has another length
    folder = _folder(model)
    try:
        session = onnxruntime.InferenceSession(
            folder / _GRAPH,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # four times slower than its two parts
        )
        if _TOKENIZER not in model.files:
            return None, session
        return Tokenizer.from_file(str(folder / _TOKENIZER)).compile(), session
    except Exception as error:  # neither library has an error class of its own to catch
        raise UnavailableError(
            f"The model in {folder} could not be loaded: {error}. "
            "Delete that folder, and it is fetched again."
        ) from error


def _key(model: OnnxModel, file: str) -> str:
    return f"models/{model.name}/{file}"


def _folder(model: OnnxModel) -> Path:
    folder = cache_dir() / "models" / model.name
    if not all(_is_there(folder / file) for file in model.files):
        with _filled_at_once(folder) as staging:
            if environment.on_aws():
                for file in model.files:
                    bucket.download(_key(model, file), staging / file)
            else:
                _prepare(model, staging)
    return folder


def _is_there(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0


@contextmanager
def _filled_at_once(folder: Path) -> Iterator[Path]:
    """Each file appears whole, so processes that fill it side by side do no harm."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        yield Path(scratch)
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)


def _prepare(model: OnnxModel, folder: Path) -> None:
    from deskhand.rag.index import graph

    if _TOKENIZER in model.files:
        shutil.copyfile(_downloaded(model, _TOKENIZER), folder / _TOKENIZER)
    graph.convert(_downloaded(model, model.weights), folder / _GRAPH, _WEIGHTS)


def _downloaded(model: OnnxModel, file: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model.repository, file, revision=model.revision))
    except Exception as error:  # the hub's client lets its transport's own errors through
        raise UnavailableError(
            f"The model {model.repository} could not be downloaded from Hugging Face: {error}"
        ) from error
