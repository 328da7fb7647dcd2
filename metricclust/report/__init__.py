"""What people read: summaries for the terminal, a notebook and a browser.

A `facts.Facts` gathers facts from the labelled rows; every view is drawn from one.
"""

SORTS = ("size", "distinct", "severity", "first-seen")
#: How many clusters a list in the terminal shows.
TOP = 20
