"""The posts of one round in the blackboard model, as each reader gets them."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from starmesh.coordinator import wire

Post = TypeVar("Post")
Result = TypeVar("Result")

DELIVERY = b"\0"  # opens a delivery of posts; a request opens with the wire format's version


class Posts(Generic[Post]):
    """What every site posted in one round, in site order. None stands for silence.

    Readers in one process share this object, so none may write to the arrays in it.
    """

    def __init__(self, values: tuple[Post, ...]) -> None:
        self._values = values
        self._derived: dict[Hashable, Any] = {}

    def __iter__(self) -> Iterator[Post]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, site: int) -> Post:
        return self._values[site]

    def derived(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        """`function(self, *arguments)`, computed once per process and not once per site.

        The function must depend on its arguments alone, which must be known to every reader.
        """
        key = function, arguments
        if key not in self._derived:
            self._derived[key] = function(self, *arguments)
        result: Result = self._derived[key]
        return result


_IN_USE: WeakValueDictionary[bytes, Posts[Any]] = WeakValueDictionary()


def delivery(posts: list[Any]) -> bytes:
    """The message that carries one round's posts to a reader."""
    return DELIVERY + wire.encode(tuple(posts))


def read(message: bytes) -> Posts[Any]:
    """The posts in a delivery. It is decoded once per process, however many sites get it."""
    if (posts := _IN_USE.get(message)) is None:
        posts = _IN_USE[message] = Posts(wire.decode(message[len(DELIVERY) :]))
    return posts
