"""A Dask cluster whose workers all keep one object, those that join or restart during the search too."""

import pickle
from collections.abc import Callable, Iterable
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from fc_runtime.errors import InputError
from fc_trainer.devices import start_tensorflow


class Cluster:
    def __init__(self, address: str, device: str) -> None:
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._device, self._plugin = device, ""

    def start(self) -> bool:
        """Start TensorFlow on every worker, and say whether they all have a GPU."""
        if not self.threads():
            raise InputError("The Dask scheduler has no workers. Start some with: dask worker ADDRESS")
        return set(self._client.run(start_tensorflow, self._device).values()) == {"cuda"}

    def threads(self) -> int:
        return sum(self._client.nthreads().values())

    def share(self, kept: object) -> None:
        """Not by `scatter`: Dask keeps one copy of idle data, which then travels again or dies with its worker."""
        self._plugin = f"fc-edge-{self._client.id}"
        self._client.register_plugin(_Keeper(pickle.dumps(kept), self._device), name=self._plugin)

    def map(self, function: Callable, items: Iterable, *arguments: Any) -> list:
        """`function(what was shared, item, *arguments)` for each item."""
        submit = self._client.submit
        return self._client.gather(
            [submit(_call, self._plugin, function, each, *arguments, pure=False) for each in items]
        )

    def close(self) -> None:
        with self._client:
            if self._plugin:
                self._client.unregister_worker_plugin(self._plugin)


class _Keeper(WorkerPlugin):
    def __init__(self, pickled: bytes, device: str) -> None:
        self.pickled, self.device = pickled, device

    def setup(self, worker: object) -> None:
        start_tensorflow(self.device)  # Before the unpickling imports it with other settings.
        self.kept, self.pickled = pickle.loads(self.pickled), b""


def _call(plugin: str, function: Callable, *arguments: Any) -> Any:
    return function(get_worker().plugins[plugin].kept, *arguments)
