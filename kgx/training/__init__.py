"""What the training of embeddings and of recommenders shares."""
