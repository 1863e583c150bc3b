"""How a part of the cluster tells others of a change without knowing who they are."""

from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Signal(Generic[P], dict[Callable[P, object], None]):
    """Callbacks, called in the order in which they first subscribed.

    It is a dict so that `if signal:` costs no call, which matters once for every pod.
    """

    __slots__ = ()

    def subscribe(self, callback: Callable[P, object]) -> None:
        self[callback] = None

    def unsubscribe(self, callback: Callable[P, object]) -> None:
        self.pop(callback, None)

    def notify(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for callback in tuple(self):
            callback(*args, **kwargs)
