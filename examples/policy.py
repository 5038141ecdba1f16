#!/usr/bin/env python3
"""A placement and a scaling policy for `wattle simulate`, to copy and change.

    wattle simulate JOBS --placement exec:examples/policy.py --scaling exec:examples/policy.py

The types name only the keys that are used here; docs/own-policy.md lists them all.
"""

import json
import sys
from typing import TypedDict

PROTOCOL = 1


class Resources(TypedDict):
    cores: float
    memory_bytes: int


class Host(TypedDict):
    id: int
    state: str
    capacity: Resources
    load: Resources


class PlaceRequest(TypedDict):
    changed_hosts: list[Host]
    fits: list[int]
    spread: list[int]


class ScaledHost(TypedDict):
    capacity: Resources


class Container(TypedDict):
    request: float
    usable: float
    service: bool
    work_left_core_seconds: float


class ScaleRequest(TypedDict):
    host: ScaledHost
    containers: list[Container]


def place(request: PlaceRequest, hosts: dict[int, Host]) -> dict[str, object]:
    """Fills the fullest host that is on, so that the others can empty and go off."""
    hosts.update((host["id"], host) for host in request["changed_hosts"])
    if not request["fits"]:
        # Empty if there is no room even task by task. Then the unit waits.
        return {"hosts": request["spread"]}

    def rank(host: Host) -> tuple[int, float]:
        readiness = ("awake", "booting", "asleep").index(host["state"])
        return readiness, host["capacity"]["cores"] - host["load"]["cores"]

    return {"host": min((hosts[number] for number in request["fits"]), key=rank)["id"]}


def scale(request: ScaleRequest) -> dict[str, object]:
    """Gives the spare cores to whatever would end last, so that the host empties soon."""
    containers = request["containers"]
    cores = [container["request"] for container in containers]
    spare = max(0.0, request["host"]["capacity"]["cores"] - sum(cores))

    def seconds_left(index: int) -> float:
        return containers[index]["work_left_core_seconds"] / containers[index]["request"]

    batch = [index for index, container in enumerate(containers) if not container["service"]]
    for index in sorted(batch, key=seconds_left, reverse=True):
        extra = min(spare, containers[index]["usable"] - cores[index])
        cores[index] += extra
        spare -= extra
    return {"cores": cores}


def main() -> None:
    hosts: dict[int, Host] = {}
    answer: dict[str, object]
    for line in sys.stdin:
        request = json.loads(line)
        if request["type"] == "hello":
            # A policy that draws random numbers seeds them here, from request["seed"].
            answer = {"protocol": PROTOCOL}
        elif request["type"] == "place":
            answer = place(request, hosts)
        else:
            answer = scale(request)
        # Without the flush, the answer would sit in a buffer while wattle waits for it.
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
