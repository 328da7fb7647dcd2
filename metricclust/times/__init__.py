"""All reading of dates and stamps, under one policy.

    text --layouts--> parts --stamps--> a time under each order --clock--> one time

- A time with an offset becomes UTC, and `GMT+0200` is east of Greenwich. Others stay as written.
- A year of two digits lies from 1969 to 2068. In `days`, a column's full years may show otherwise.
- The order of day, month and year is settled once for a file or a column: see `orders`.
"""
