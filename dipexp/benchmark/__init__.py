"""The benchmark: dipexp beside the textbook version of the same work."""
