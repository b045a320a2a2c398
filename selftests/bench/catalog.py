# SPDX-License-Identifier: GPL-2.0
"""The benchmark's rows and comparisons.

Usage: catalog.py ROWS DRIVERS QUICK

Prints "SETUP ROW..." for each guest that the choice takes. A setup is a driver
with an optional @variant. A row's name ends in :part if one run gives several.
"""

import sys
from typing import NamedTuple

RATE = "bytes/instr."
COST = "instr."


class Row(NamedTuple):
    title: str
    unit: str


class Comparison(NamedTuple):
    row: str
    ours: str = "ibduo"
    baseline: str = "stock"
    # How many times better ours should be. No row should be worse.
    target: float = 1.0
    # What the chart calls it.
    label: str = ""


ROWS = {
    "tcp": Row("TCP", RATE),
    "tcp-8": Row("TCP, 8 flows", RATE),
    "tcp-ipv6": Row("TCP over IPv6", RATE),
    "tcp-sendfile": Row("TCP, sendfile", RATE),
    "write-1": Row("TCP, 1-byte writes", RATE),
    "write-64": Row("TCP, 64-byte writes", RATE),
    "write-1k": Row("TCP, 1 KiB writes", RATE),
    "write-16k": Row("TCP, 16 KiB writes", RATE),
    "write-1m": Row("TCP, 1 MiB writes", RATE),
    "rr-1": Row("TCP exchange, 1 byte", COST),
    "rr-1k": Row("TCP exchange, 1 KiB", COST),
    "rr-16k": Row("TCP exchange, 16 KiB", COST),
    "rr-1m": Row("TCP exchange, 1 MiB", COST),
    "udp": Row("UDP, 64 bytes", COST),
    "udp:above-veth": Row("UDP, 64 bytes, above veth", COST),
    "udp-1400": Row("UDP, 1,400 bytes", COST),
    "udp-gso": Row("UDP, 1,400 bytes, GSO and GRO", COST),
    "multicast": Row("Multicast, 1 KiB", COST),
    "latency": Row("UDP round trip", COST),
    "latency:above-veth": Row("UDP round trip, above veth", COST),
    "tcp-vxlan": Row("TCP inside VXLAN", RATE),
    "tcp-forward": Row("TCP through a router", RATE),
    "backlog:doorbells": Row("Backlog, doorbells", "a packet"),
    "backlog:completions": Row("Backlog, send completions", "a packet"),
    "backlog:posts": Row("Backlog, receive posts", "a packet"),
    "loaded-ping": Row("Ping beside TCP, 99%", "us"),
    "loaded-ping-slow": Row("Ping beside slow TCP, 99%", "us"),
    "memory": Row("Idle interface", "KiB"),
    "first-packet": Row("First round trip to a peer", COST),
    "peers-64": Row("64 peers, 64-byte exchange", COST),
    "peers-64k": Row("64 peers, 64 KiB exchange", COST),
    "children:memory": Row("Idle child", "KiB"),
    **{f"children:{step}-{count}": Row(f"Child, {step} 1 of {count}", "us")
       for step in ("create", "raise", "delete") for count in (32, 256)},
}

DRIVERS = [
    "ibduo", "ibduo-datagram", "ibduo-connected", "ibduo-big",
    "stock", "stock-connected", "veth",
    "ibduo-to-stock", "ibduo-to-stock-connected",
    "stock-to-ibduo", "stock-to-ibduo-connected",
]
VARIANTS = ["offload", "small", "no-zeroing", "bounce", "6.1"]
BASIC_ROWS = ["tcp", "udp", "latency", "memory"]

CONNECTED = "stock-connected"
TARGETS = [
    Comparison("tcp", target=4, label="TCP, defaults"),
    Comparison("tcp-8", target=4, label="TCP, defaults, 8 flows"),
    Comparison("tcp", "ibduo", CONNECTED, 1.6,
               "TCP, our defaults against stock's best"),
    Comparison("tcp", "ibduo-big", CONNECTED, 2, "TCP, best against best"),
    Comparison("tcp", "ibduo-datagram", "stock", 2, "TCP, datagrams alone"),
    Comparison("tcp", "ibduo-datagram@offload", "stock@offload", 1.3,
               "TCP, datagrams, adapter offloads"),
    Comparison("tcp", "ibduo-to-stock", "stock", 1.25, "TCP to a stock peer"),
    Comparison("tcp", "stock-to-ibduo", "stock", 1.25,
               "TCP from a stock peer"),
    Comparison("tcp", "ibduo-to-stock-connected", CONNECTED, 1,
               "TCP to a connected stock peer"),
    Comparison("tcp", "stock-to-ibduo-connected", CONNECTED, 1.15,
               "TCP from a connected stock peer"),
    Comparison("udp-gso", target=3, label="UDP with GSO and GRO"),
    Comparison("udp:above-veth", target=2, label="Small UDP, cost above veth"),
    Comparison("latency:above-veth", target=2,
               label="Round trip, cost above veth"),
    Comparison("backlog:doorbells", target=8, label="Doorbells in a backlog"),
    Comparison("backlog:completions", target=8,
               label="Send completions in a backlog"),
    Comparison("backlog:posts", target=8, label="Receive posts in a backlog"),
    Comparison("loaded-ping", target=2, label="Ping beside TCP, 500 Mbit/s"),
    Comparison("loaded-ping-slow", target=2,
               label="Ping beside TCP, 100 Mbit/s"),
    Comparison("memory", target=5, label="Memory while idle"),
]
WIDTH = [
    *(Comparison(row) for row in ROWS
      if Comparison(row)[:3] not in [target[:3] for target in TARGETS]),
    *(Comparison(row, "ibduo-connected", CONNECTED)
      for row in ("tcp", "tcp-vxlan", "udp", "rr-1", "rr-16k")),
    *(Comparison(row, "ibduo-datagram") for row in ("udp", "rr-1")),
    *(Comparison(row, f"ibduo@{variant}", f"stock@{variant}")
      for variant in VARIANTS for row in ("tcp", "udp", "rr-1")),
]


def workload(row: str) -> str:
    return row.partition(":")[0]


WORKLOADS = list(dict.fromkeys(map(workload, ROWS)))


def choose(kind: str, text: str, known: list[str]) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in known:
            simple = " ".join(each for each in known if "@" not in each)
            sys.exit(f"no {kind} '{name}': choose from {simple}")
    return names


def plan(rows: list[str], setups: list[str],
         quick: bool) -> dict[str, set[str]]:
    if setups:
        return {setup: set(rows or BASIC_ROWS) for setup in setups}

    wanted: dict[str, set[str]] = {}
    for each in TARGETS + ([] if quick else WIDTH):
        if rows and workload(each.row) not in rows:
            continue
        floor = ["veth"] if each.row.endswith(":above-veth") else []
        for setup in [each.ours, each.baseline] + floor:
            wanted.setdefault(setup, set()).add(workload(each.row))
    if "veth" in wanted and (not rows or "tcp" in rows):
        wanted["veth"].add("tcp")
    return wanted


def main(rows: str, drivers: str, quick: str) -> None:
    setups = DRIVERS + [f"{driver}@{variant}"
                        for driver in DRIVERS for variant in VARIANTS]
    guests = plan(choose("row", rows, WORKLOADS),
                  choose("driver", drivers, setups), bool(quick))
    if not guests:
        sys.exit("none of these rows is in the quick form")
    for setup, chosen in guests.items():
        print(setup, *(name for name in WORKLOADS if name in chosen))


if __name__ == "__main__":
    main(*sys.argv[1:])
