"""What stands under a page's board: facts about the whole call, and the pinned output in full."""
