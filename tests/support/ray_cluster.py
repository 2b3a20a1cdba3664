"""A real Ray cluster of two nodes on loopback, in a process of its own. A line on stdin stops the second node."""

import os
import subprocess
import sys
from contextlib import contextmanager

LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def two_nodes():
    """Gives the address, and a function that stops a node."""
    process = subprocess.Popen(
        [sys.executable, __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | LOOPBACK_ONLY,
    )

    def stop_a_node():
        print(file=process.stdin, flush=True)
        assert any(line == "stopped\n" for line in process.stdout)

    with process:
        yield next(line.split()[1] for line in process.stdout if line.startswith("address ")), stop_a_node


def _serve():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Ray's API server asks cloud metadata services where it runs, even with usage statistics off.
    Node.start_api_server = lambda *arguments, **options: None
    cluster = Cluster()
    nodes = [
        cluster.add_node(num_cpus=1, num_gpus=0, object_store_memory=200 * 2**20, node_ip_address="127.0.0.1")
        for _ in range(2)
    ]
    print("address", cluster.address, flush=True)
    if sys.stdin.readline():
        cluster.remove_node(nodes[1], allow_graceful=False)
        print("stopped", flush=True)
        sys.stdin.read()
    cluster.shutdown()


if __name__ == "__main__":
    _serve()
