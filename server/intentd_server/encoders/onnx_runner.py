"""An exported model on ONNX Runtime."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from intentd_server.encoders.cache import MODEL_FILE, TOKENIZER_FILE, Manifest
from intentd_server.encoders.encoder import Encoder, Output, in_batches
from intentd_server.encoders.quicker import Quicker

# Past this, a batch outgrows the processor's cache.
_BATCH_TOKENS = 256
# A run's fixed cost is about that of this many tokens.
_OVERHEAD_TOKENS = 4

# Windows' own event tracing does not heed ORT_DISABLE_TELEMETRY.
onnxruntime.disable_telemetry_events()


def session(model: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Helper threads spin between operators, which is what makes them useful, but not after a run.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        model,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # On a CPU it is slower than its parts.
    )


class OnnxRunner:
    """Texts of the same length run together, so there is no padding to pay for or to mask.

    Threads divide a product by its outputs, so they change no digit. A second thread saves a
    quarter of the time on a free core nearby, and doubles it on a busy or a distant one. So it is
    used only while it proves `Quicker`.
    """

    batch_size = 128

    def __init__(self, folder: Path, cores: int = 1) -> None:
        self._sessions = [session(folder / MODEL_FILE, threads) for threads in (1, 2)[:cores]]
        self._outputs = [output.name for output in self._sessions[0].get_outputs()]
        self._quicker = Quicker()

    def run(self, texts: Sequence[Sequence[int]], *, layers: bool, threads: int) -> list[Output]:
        choosing = min(threads, len(self._sessions)) > 1
        run = self._sessions[self._quicker.way if choosing else 0].run
        names = self._outputs if layers else self._outputs[:1]

        def batch(same: list[Sequence[int]], _width: int) -> list[Output]:
            vectors, *each = run(names, {"ids": np.array(same, dtype=np.int64)})
            states = np.stack(each, axis=1) if layers else [None] * len(same)
            return list(zip(vectors, states, strict=True))

        start = time.perf_counter()
        outputs = in_batches(texts, len, _BATCH_TOKENS, batch)
        if choosing and texts:
            size = sum(map(len, texts)) + _OVERHEAD_TOKENS * len(texts)
            self._quicker.took((time.perf_counter() - start) / size)
        return outputs


def open_exported(folder: Path, cores: int = 1, remember: int = 0) -> Encoder:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    return Encoder(Manifest.read(folder), tokenizer, OnnxRunner(folder, cores), remember)
