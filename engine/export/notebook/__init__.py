"""A board outside the app: in a notebook, as a file, and as a Plotly figure."""
