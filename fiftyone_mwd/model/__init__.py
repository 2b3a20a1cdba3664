"""The network, model folders and inference back ends."""
