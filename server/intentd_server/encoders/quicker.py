"""Choosing between two ways to do the same work, by how long each has been taking."""

# The weight of one run in a way's running mean.
_SMOOTHING = 0.2
# In so many runs, the slower way gets a few to show that things have changed.
_PERIOD, _TRIAL = 256, 6
# One pause of the machine must not turn the choice.
_MOST_RISE = 2.0


class Quicker:
    """The ways are 0 and 1, and 1 goes first. Callers that overlap only blur the means."""

    def __init__(self) -> None:
        self._means = [0.0, 0.0]
        self._runs = 0
        self._best = self.way = 1
        self._last: int | None = None

    def took(self, cost: float) -> None:
        """Note what a run of `way` cost for its size, and choose the next."""
        way, means = self.way, self._means
        if way == self._last:  # The first run, and the first after a change, find cold caches.
            mean = means[way] or cost
            means[way] = mean + _SMOOTHING * (min(cost, _MOST_RISE * mean) - mean)
        self._last, self._runs = way, self._runs + 1
        on_trial = _TRIAL <= self._runs % _PERIOD < 2 * _TRIAL
        if not on_trial and all(means):
            self._best = int(means[1] <= means[0])
        self.way = self._best ^ on_trial
