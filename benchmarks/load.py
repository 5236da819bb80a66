"""A class on one server: errors, latency and peak memory while everyone changes controls.

Each user speaks Streamlit's own protocol over a WebSocket on loopback, as a browser does.
"""

import argparse
import asyncio
import json
import random
import resource
import sys
import time
from collections import Counter
from urllib.parse import urlencode

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from pages.views.shell.navigation import PAGES
from tests.browser.serving import Server

from .timing import print_table

_PAUSE = 1.0, 3.0  # seconds between one user's changes
_PATIENCE = 60
_CUT_SHORT = ForwardMsg.FINISHED_EARLY_FOR_RERUN
_CHANGES_PER_PAGE = 8
# One user in five brings a real layer.
_LAYER = {
    "op": "max_pool",
    "runtime": "xnnpack",
    "input": {"shape": [1, 224, 224, 64], "seed": 1},
    "kernel": [3, 3],
    "stride": [2, 2],
    "padding": [1, 1, 1, 1],
}


class User:
    def __init__(self, socket: ClientConnection, seed: int, errors: Counter[str]) -> None:
        self._socket, self._errors, self._draw = socket, errors, random.Random(seed)
        self._page = self._query = ""
        self._changes: list[WidgetState] = []  # one possible change for each control on the page

    async def open(self, path: str, query: str = "") -> None:
        self._page, self._query = path, query
        await self._rerun()

    async def change_something(self) -> float:
        """The seconds until the server has sent the whole new page."""
        await asyncio.sleep(self._draw.uniform(*_PAUSE))
        start = time.perf_counter()
        await self._rerun(*self._draw.sample(self._changes, min(len(self._changes), 1)))
        return time.perf_counter() - start

    async def _rerun(self, *changes: WidgetState) -> None:
        request = BackMsg()
        request.rerun_script.page_name = self._page
        request.rerun_script.query_string = self._query
        request.rerun_script.widget_states.widgets.extend(changes)
        await self._socket.send(request.SerializeToString())
        self._changes = []
        while True:
            message = ForwardMsg.FromString(await asyncio.wait_for(self._socket.recv(), _PATIENCE))
            if message.HasField("delta"):
                self._see(message.delta.new_element)
            elif message.HasField("script_finished") and message.script_finished != _CUT_SHORT:
                return

    def _see(self, element) -> None:
        if element.HasField("exception"):
            self._errors[element.exception.message] += 1
        elif element.HasField("number_input"):
            number = element.number_input
            value = number.value if number.set_value else number.default
            stepped = np.clip(value + self._draw.randint(1, 3), number.min, number.max)
            self._changes.append(WidgetState(id=number.id, double_value=stepped))
        elif element.HasField("selectbox") and element.selectbox.options:
            option = self._draw.choice(element.selectbox.options)
            self._changes.append(WidgetState(id=element.selectbox.id, string_value=option))


async def _attend(url: str, seat: int, until: float, errors: Counter[str]) -> list[float]:
    latencies: list[float] = []
    paths = random.Random(seat).sample(list(PAGES), len(PAGES))
    stream = f"{url.replace('http', 'ws')}/_stcore/stream"
    try:
        async with connect(stream, max_size=None, proxy=None, open_timeout=_PATIENCE) as socket:
            user = User(socket, seat, errors)
            if seat % 5 == 0:
                await user.open("pooling", urlencode({"case": json.dumps(_LAYER)}))
            while time.monotonic() < until:
                visit, change = divmod(len(latencies), _CHANGES_PER_PAGE)
                if change == 0:
                    await user.open(paths[visit % len(paths)])
                latencies.append(await user.change_something())
    except (OSError, WebSocketException) as error:
        errors[repr(error)] += 1
    return latencies


async def _hold_class(url: str, users: int, seconds: float, errors: Counter[str]) -> list[float]:
    until = time.monotonic() + seconds
    seats = await asyncio.gather(*(_attend(url, seat, until, errors) for seat in range(users)))
    return [latency for seat in seats for latency in seat]


def main(users: int = 30, seconds: float = 120) -> None:
    errors: Counter[str] = Counter()
    with Server() as server:
        latencies = asyncio.run(_hold_class(server.url, users, seconds, errors))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    quantiles = [
        f"{1000 * one:.0f} ms" for one in np.percentile(latencies or [np.nan], [50, 95, 100])
    ]
    print_table(
        ["users", "seconds", "changes", "errors", "median", "95%", "slowest", "peak memory"],
        [
            [
                users,
                f"{seconds:g}",
                len(latencies),
                errors.total(),
                *quantiles,
                f"{megabytes:.0f} MB",
            ]
        ],
    )
    for error, count in errors.most_common():
        print(f"{count} × {error}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--users", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=120)
    main(**vars(parser.parse_args()))
