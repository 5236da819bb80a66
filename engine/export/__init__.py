"""What leaves Padscope as a file: scripts, C headers and reports."""
