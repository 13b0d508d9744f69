"""Charts and graphs, free of Streamlit."""
