"""The rows of a job, wherever they are: in memory, in files, in a pipe or on Dask.

    chunks of cells --selection--> batches of items --counted--> examples, and a spool of numbers

One pass parses the files. Only the distinct items are held, and all later passes read the spool.
"""
