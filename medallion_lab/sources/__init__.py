"""Sources as deliveries, the Bronze archive that keeps them, and the readers that open them."""
