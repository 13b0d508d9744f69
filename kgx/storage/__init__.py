"""What kgx keeps on disk: the cache, and the documents that users make."""
