"""Vectors for a graph's entities and relations: training them, testing them, and looking at them."""
