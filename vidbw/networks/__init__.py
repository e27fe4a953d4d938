"""Pretrained networks: weights in, arrays out.

This module only finds and fetches weights, and is light to import. Each network has its own.
"""

from vidbw.networks.catalogue import NETWORKS, Network
from vidbw.networks.store import NetworkUnavailable, fetch, is_present

__all__ = ["NETWORKS", "Network", "NetworkUnavailable", "fetch", "is_present"]
