"""The lab: the `sales` product, its data generator and the six incidents."""
