"""The formats of logs, as data: `table.toml` has an entry and samples for each.

A line is opened layer by layer, so one format may wrap another, as CRI wraps klog:

    prefix (kubectl) -> runtime (CRI) -> header (syslog) -> program (klog) -> the message

Each line takes the entries that fit it, so the lines of a list read as those of a file do.
"""
