"""Speed as ratios within one run. Each module's `main` prints a Markdown table."""
