"""Live studies: a small server that participants reach by one link, and the store of their answers."""
