"""How good are the recommenders and embeddings underneath?"""

from kgx.ui import sidebar, text, url

state = sidebar.choose(recommender=False, explainer=False)
text.heading("Models", "How good are the recommenders and embeddings underneath?")
section, container = url.tabs("models", {"recommenders": "Recommenders", "embeddings": "Embeddings"})
with container:  # each section's imports are slow, and so wait until it is opened
    if section == "recommenders":
        from kgx.ui.models import recommenders

        recommenders.render(state)
    else:
        from kgx.ui.models import embeddings

        embeddings.render(state.workspace)
