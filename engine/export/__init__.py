"""What leaves Padscope: scripts, C headers, reports, printed text, notebook boards and the site."""
