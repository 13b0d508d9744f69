"""How good are the recommenders and embeddings underneath?"""

from kgx.ui import sidebar, text, url

workspace = sidebar.choose(recommender=False, explainer=False).workspace
text.heading("Models", "How good are the recommenders and embeddings underneath?")
section, container = url.tabs("models", {"recommenders": "Recommenders", "embeddings": "Embeddings"})
with container:
    if section == "recommenders":
        from kgx.ui.models.recommenders import render
    else:
        from kgx.ui.models.embeddings import render
    render(workspace)
