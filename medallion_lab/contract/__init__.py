"""`product.yaml` as typed, validated models."""
