"""What a page shows, free of Streamlit, so that pages, tours and snapshots agree on it."""
