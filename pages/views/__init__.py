"""What the pages share: the board, its pictures, the controls and the session."""
