"""One model in memory at a time. An adapter reuses the foundation that is already loaded."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import transformers
from numpy.typing import NDArray

from ..checkpoint import Checkpoint
from .hardware import Hardware
from .probe import start_engine
from .requests import Started
from .weights import check_finite, load_model


class Loader:
    def __init__(self, hardware: Hardware, trust_remote_code: bool = False) -> None:
        # What transformers would warn of is checked here and reported once.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.hardware, self._trust_remote_code = hardware, trust_remote_code
        self._model: Any = None
        self._reusable: tuple[Any, ...] | None = None
        self._undo = ExitStack()
        self._embedders: dict[str, Callable[[Sequence[str]], NDArray[Any]]] = {}

    def load(self, checkpoint: Checkpoint, vocabulary: int, plain: bool = False) -> Started:
        """The engine of the previous call must no longer be used."""
        self._undo.close()
        foundation = (checkpoint.folder, checkpoint.foundation_digest)
        if self._reusable != foundation:
            self.release()
            self._model = load_model(checkpoint.folder, checkpoint.weights, self.hardware, self._trust_remote_code)
        self._reusable, removable = None, True
        if checkpoint.adapter:
            # peft takes seconds to import.
            from .adapters import apply_adapter

            adapted, removable = apply_adapter(self._model, checkpoint.adapter)
            if removable:
                self._undo.callback(adapted.unload)
        check_finite(self._model)
        vocabulary = min(vocabulary, self._model.config.get_text_config().vocab_size)
        started = start_engine(self._model, self.hardware, vocabulary, plain, self._undo)
        self._reusable = foundation if removable else None
        return started

    def embed(self, name: str, texts: Sequence[str]) -> NDArray[Any]:
        if name not in self._embedders:
            from .embedder import Embedder

            self._embedders[name] = Embedder(name, self.hardware)
        return self._embedders[name](texts)

    def release(self) -> None:
        self._undo.close()
        if self._model is not None:
            self._model = self._reusable = None
            gc.collect()
