"""Re-ranking: trading a list's relevance for the quality of its explanations (Balloccu et al. 2022)."""
