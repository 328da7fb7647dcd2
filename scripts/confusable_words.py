"""Write the real words that look like a typo of another, which a mapping never corrects.

python scripts/confusable_words.py /usr/share/dict/american-english-insane

The list is SCOWL's largest, from Debian's package wamerican-insane. It has names and places too.
"""

import gzip
import sys
from collections import defaultdict
from itertools import permutations
from pathlib import Path

from rapidfuzz.distance import OSA

from metricclust.metrics.name import rewriting
from metricclust.metrics.name.folding import plain


def confusable(words: set[str]) -> list[str]:
    """A plural is left out where its singular is in."""
    near = defaultdict(set)
    for word in words:
        for at in range(len(word) + 1):  # Words one edit apart share one of these.
            near[word[:at] + word[at + 1 :]].add(word)
    found = {
        word
        for group in near.values()
        for word, right in permutations(group, 2)
        if len(right) >= rewriting.SHORT
        and OSA.distance(word, right) == 1
        and rewriting.is_slip(word, right)
    }
    return sorted(word for word in found if not (word.endswith("s") and word[:-1] in found))


if __name__ == "__main__":
    listed = Path(sys.argv[1]).read_text("utf-8").split()
    words = {plain(word) for word in listed if "'" not in word and len(word) >= rewriting.SHORT - 1}
    text = "\n".join(confusable(words)) + "\n"
    rewriting.CONFUSABLE.write_bytes(gzip.compress(text.encode(), mtime=0))
