"""How many threads are worth running."""

from joblib import cpu_count


def usable_cores() -> int:
    """Count cores within this process's affinity mask and its container's CPU quota."""
    return int(cpu_count())
