"""A real model's layers and hazards, and what each output sees of the input."""

import streamlit as st

from pages.views.model import opened as model
from pages.views.model.layer import show_fields, show_layer
from pages.views.model.overview import show_layers, show_skipped, show_spread
from pages.views.model.sidebar import show_sidebar
from pages.views.shell import explained, header, picture_first

header(
    "Model",
    "Find the layers of a real model at which padding can go wrong, and see how far it spreads.",
)
with st.container(), explained():  # always there, so that what follows keeps its place
    opened = model.opened_model()
finding = opened.chosen
with picture_first(lambda: show_sidebar(opened)):
    if finding:
        show_layer(opened, finding)
        show_fields(opened, finding.layer)
if finding:
    show_spread(opened.report, finding.layer.number)
    show_layers(opened)
show_skipped(opened.report)
