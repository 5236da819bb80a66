"""The floor for any page: one control and one Plotly heatmap."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

height = st.sidebar.number_input("Height", 1, value=8)
st.plotly_chart(go.Figure(go.Heatmap(z=np.arange(height * 8).reshape(height, 8))), key="heatmap")
