"""What one gateway process holds for all of its requests."""

import threading

from dayloom.settings import Settings
from dayloom.store.store import Store
from dayloom_api.cache import Cache
from dayloom_api.metrics import Metrics
from dayloom_worker.broker import announce_due, create_celery


class Gateway:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.cache = Cache(settings.cached_results)
        self.manifests = Cache(100)
        self.metrics = Metrics(self.store)
        self.celery = create_celery(settings)
        self.stopping = False
        self._jobs_waiting = threading.Event()
        threading.Thread(target=self._announce, daemon=True).start()

    def wake_workers(self) -> None:
        """Returns at once, so a slow or absent broker never delays a caller."""
        self._jobs_waiting.set()

    def _announce(self) -> None:
        while self._jobs_waiting.wait():
            self._jobs_waiting.clear()
            announce_due(self.celery, self.store)
