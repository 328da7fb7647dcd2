"""Reading and writing files.

    files --readers--> chunks of rows --selection--> batches of items --counting--> distinct items

No input is held: one pass counts the distinct items, and another labels the rows.
"""

INPUT_FORMATS = (
    "lines", "csv", "tsv", "jsonl", "parquet", "xlsx", "zeek", "fasta", "fastq", "npy",
)  # fmt: skip
OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx", "md")
