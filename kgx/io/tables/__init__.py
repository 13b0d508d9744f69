"""Reading and writing single tables, as people save them."""
