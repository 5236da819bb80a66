"""The floor for a cold page: Streamlit with one word on it."""

import streamlit as st

st.write("Empty")
