"""Widgets that pages share. The only package that imports Streamlit."""
