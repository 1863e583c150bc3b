"""Tells web processes that a run changed. A notice may be lost: tailers also poll."""

import asyncio
import logging
from collections.abc import Callable

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from redis import RedisError

logger = logging.getLogger(__name__)

_SEND_SECONDS = 0.5
_RETRY_SECONDS = 2


def notices_work() -> bool:
    """Without Redis there is no channel layer that reaches other processes."""
    return get_channel_layer() is not None


def notify_viewers(run_id: int) -> None:
    layer = get_channel_layer()
    if layer is None:
        return

    async def send() -> None:
        async with asyncio.timeout(_SEND_SECONDS):
            await layer.group_send(_group(run_id), {"type": "changed"})

    try:
        async_to_sync(send)()
    except (RedisError, OSError) as error:
        logger.debug("no notice was sent: %s", error, extra={"run_id": run_id})


async def listen(run_id: int, on_notice: Callable[[], None]) -> None:
    """Goes on until it is cancelled."""
    layer = get_channel_layer()
    if layer is None:
        return
    channel = await layer.new_channel()
    while True:
        try:
            await layer.group_add(_group(run_id), channel)
            try:
                while True:
                    await layer.receive(channel)
                    on_notice()
            finally:
                await layer.group_discard(_group(run_id), channel)
        except (RedisError, OSError) as error:
            logger.debug("no notices for now: %s", error)
            if (task := asyncio.current_task()) and task.cancelling():
                return
            await asyncio.sleep(_RETRY_SECONDS)


def _group(run_id: int) -> str:
    return f"run-{run_id}"
