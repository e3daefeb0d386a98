"""The aliases that callers use, the models behind them, and where their exports are kept."""

import os
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_cache_path

BUILT_IN: Mapping[str, str] = {
    "english": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "ibm-granite/granite-embedding-107m-multilingual",
    "accurate": "sentence-transformers/all-mpnet-base-v2",
    "distiluse": "sentence-transformers/distiluse-base-multilingual-cased-v2",
}
DEFAULTS = ("english", "multilingual")


def default_cache() -> Path:
    return Path(os.environ.get("INTENTD_CACHE_DIR") or user_cache_path("intentd"))


def default_alias(language: str) -> str:
    """Choose a new bot's encoder from its language tag, which may be empty."""
    primary = language.lower().replace("_", "-").partition("-")[0]
    return "english" if primary == "en" else "multilingual"
