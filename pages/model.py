"""A real model: its hazards, the first layer at which a port goes wrong, and how to tile it."""

from pages.views.model.tasks import chosen_task
from pages.views.shell import header

header("Model", "Scan a real model for padding hazards, compare it with its port, or tile it.")
chosen_task().show()
