"""`intentd` with an encoder that takes 20 ms a text, one text at a time."""

import threading
import time
from typing import Any

from intentd_server.cli.main import main
from intentd_server.encoders.onnx_runner import OnnxRunner

SECONDS = 0.02

if __name__ == "__main__":
    run, lock = OnnxRunner.run, threading.Lock()

    def slowly(runner: OnnxRunner, texts: Any, **options: Any) -> Any:
        with lock:
            done = time.monotonic() + SECONDS * len(texts)
            outputs = run(runner, texts, **options)
            time.sleep(max(0, done - time.monotonic()))
        return outputs

    OnnxRunner.run = slowly
    main()
