# SPDX-License-Identifier: GPL-2.0
"""What the netdev netlink family says of two queues. Run by upstream.py."""

from lib.py import NetDrvEpEnv, NetdevFamily, cmd, defer, ethtool, ip
from lib.py import ksft_eq, ksft_exit, ksft_ge, ksft_run

QUEUES = {(way, index) for way in ("rx", "tx") for index in range(2)}
BYTES = 2000000


def queue_bytes(cfg, netdev):
    stats = netdev.qstats_get({"ifindex": cfg.ifindex, "scope": "queue"}, dump=True)
    return {(q["queue-type"], q["queue-id"]): q[q["queue-type"] + "-bytes"] for q in stats}


def device_stats(cfg, netdev):
    return netdev.qstats_get({"ifindex": cfg.ifindex}, dump=True)[0]


def test_each_rx_queue_has_a_napi(cfg, netdev):
    napis = {napi["id"] for napi in netdev.napi_get({"ifindex": cfg.ifindex}, dump=True)}
    queues = netdev.queue_get({"ifindex": cfg.ifindex}, dump=True)
    ksft_eq({(queue["type"], queue["id"]) for queue in queues}, QUEUES)
    # The core gives no id to a NAPI that only reaps sends.
    named = {queue["napi-id"] for queue in queues if queue["type"] == "rx"}
    ksft_eq(len(named & napis), 2)


def test_each_queue_counts(cfg, netdev):
    before = queue_bytes(cfg, netdev)
    cmd(f"xfer -f 4 -n {BYTES} h1 h2={cfg.remote_v4} && xfer -f 4 -n {BYTES} h2 h1={cfg.v4}")
    after = queue_bytes(cfg, netdev)
    for queue in QUEUES:
        ksft_ge(after[queue] - before[queue], BYTES // 4, comment=str(queue))


def test_totals_lie_between_the_links(cfg, netdev):
    first = ip(f"-s link show {cfg.ifname}", json=True)[0]["stats64"]
    stats = device_stats(cfg, netdev)
    last = ip(f"-s link show {cfg.ifname}", json=True)[0]["stats64"]
    for way in ("rx", "tx"):
        for unit in ("packets", "bytes"):
            ksft_ge(stats[f"{way}-{unit}"], first[way][unit])
            ksft_ge(last[way][unit], stats[f"{way}-{unit}"])
    ksft_eq(stats["rx-alloc-fail"], 0)


def test_totals_outlive_a_queue(cfg, netdev):
    before = device_stats(cfg, netdev)
    ethtool(f"-L {cfg.ifname} combined 1")
    defer(ethtool, f"-L {cfg.ifname} combined 2")
    ksft_eq(set(queue_bytes(cfg, netdev)), {("rx", 0), ("tx", 0)})
    after = device_stats(cfg, netdev)
    for name, value in before.items():
        ksft_ge(after[name], value, comment=name)


with NetDrvEpEnv(__file__) as env:
    ksft_run(globs=dict(globals()), case_pfx={"test_"}, args=(env, NetdevFamily()))
ksft_exit()
