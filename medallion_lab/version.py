"""The version of this code, which each run puts on record."""

VERSION = "0.1.0"
