# SPDX-License-Identifier: GPL-2.0
"""Runs an unchanged test of the kernel's, supplying what its library lacks.

Usage: upstream.py DIRECTORY-OF-DRIVER-TESTS TEST
"""

import os
import runpy
import sys

import yaml


def load_spec(stream):
    """Parses in C, which matters under emulation, and adds our link kind."""
    spec = yaml.load(stream, yaml.CSafeLoader)
    for message in spec.get("sub-messages", []):
        if message["name"] == "linkinfo-data-msg":
            message["formats"].append({"value": "ipoib"})
    return spec


def main():
    tests, test = sys.argv[1:]
    yaml.safe_load = load_spec
    sys.argv = [test]
    sys.path[0] = tests

    # hw/csum.py reads this, but the library of 6.12 never sets it.
    from lib.py import NetDrvEpEnv
    NetDrvEpEnv.remote_ifname = os.environ["NETIF"]

    runpy.run_path(test, run_name="__main__")


main()
