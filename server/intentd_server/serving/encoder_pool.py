"""The operator's encoders with their meta-trained parts, each loaded on first use."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from intentd_server.domain.errors import SetupError
from intentd_server.encoders.adapter import adapter_files
from intentd_server.encoders.encoder import Encoder
from intentd_server.encoders.opening import open_encoder
from intentd_server.encoders.probes import PROBES
from intentd_server.encoders.word_vectors import Glove
from intentd_server.nlu.intents.meta_weights import MetaWeights
from intentd_server.threads import Threads

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EncoderConfig:
    models: Mapping[str, str]
    """Alias to hub name or folder."""
    spaces: Mapping[str, Path]
    """Alias to a file from `meta-train`, in place of the one that ships for the model."""
    cache: Path
    remembered_texts: int = 0
    precision: str = "int8"
    device: str = "cpu"
    glove: Path | None = None
    prompts: Mapping[str, str] = field(default_factory=dict)
    """Alias to what its model expects before each text."""


@dataclass(frozen=True)
class LoadedEncoder:
    encoder: Encoder
    learned: MetaWeights


class EncoderPool:
    def __init__(self, config: EncoderConfig, threads: Threads) -> None:
        self.config = config
        self.loaded: dict[str, LoadedEncoder] = {}
        self.glove: Glove | None = None
        self._threads = threads
        self._opened: dict[tuple[str, tuple[Path, ...]], Encoder] = {}
        self._locks = {model: asyncio.Lock() for model in config.models.values()}

    async def open_glove(self) -> None:
        if path := self.config.glove:
            logger.info("Opening %s. A new file is indexed first, which can take minutes.", path)
            self.glove = await asyncio.to_thread(Glove.open, path, self.config.cache)

    async def get(self, alias: str) -> LoadedEncoder:
        if loaded := self.loaded.get(alias):
            return loaded
        if alias not in self.config.models:
            raise SetupError(
                f"The bot's encoder {alias!r} is not configured on this server. Start it with "
                f"--add-encoder {alias}=MODEL, or upsert the bot with another encoder."
            )
        # A download goes on when its caller gives up, or short deadlines would never finish it.
        return await asyncio.shield(self._threads.detach(self._load(alias)))

    def forget_texts(self) -> None:
        for loaded in self.loaded.values():
            loaded.encoder.forget()

    async def _load(self, alias: str) -> LoadedEncoder:
        config, model = self.config, self.config.models[alias]
        async with self._locks[model]:
            own_weights = config.spaces.get(alias)
            variant = model, tuple(await asyncio.to_thread(adapter_files, own_weights))
            if variant not in self._opened:
                self._opened[variant] = await open_encoder(
                    model,
                    own_weights,
                    config.cache,
                    config.precision,
                    config.device,
                    self._threads.cores,
                    config.remembered_texts,
                )
            if alias not in self.loaded:
                encoder = self._opened[variant].prompted(config.prompts.get(alias))
                learned = await asyncio.to_thread(self._learned, alias, encoder)
                self.loaded[alias] = LoadedEncoder(encoder, learned)
        return self.loaded[alias]

    def _learned(self, alias: str, encoder: Encoder) -> MetaWeights:
        digest = encoder.manifest.weights_digest
        remedy = f"Run `intentd meta-train` for it, and pass the file as --spaces {alias}=FILE."
        learned: MetaWeights | None
        if path := self.config.spaces.get(alias):
            learned = MetaWeights.read(path)
            if learned.weights_digest != digest:
                raise SetupError(f"{path} was trained for another model than {alias!r}. {remedy}")
            if learned.prompt not in (None, encoder.manifest.prompt):
                raise SetupError(
                    f"{path} was trained with the prompt {learned.prompt!r}, and {alias!r} has "
                    f"{encoder.manifest.prompt!r}. Give both commands the same --encoder-prompt."
                )
        else:
            learned = MetaWeights.shipped(digest)
        if learned and learned.adapter_digest != encoder.manifest.adapter_digest:
            raise SetupError(f"The weights for {alias!r} are damaged. Install or copy them again.")
        if learned:
            return learned
        logger.warning("The encoder %r has no trained spaces, so rejects poorly. %s", alias, remedy)
        samples = np.array(encoder.vectors(PROBES))
        return MetaWeights.untrained(samples, encoder.manifest.dimension)
