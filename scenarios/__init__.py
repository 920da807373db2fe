"""The lab: the `sales` product, its data generator, six incidents and four drills."""
