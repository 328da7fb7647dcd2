"""An index that finds the pairs of sequences within a few edits.

Source: Pass-Join (Li, Deng, Wang and Feng). Cut a sequence into k + 1 segments: k edits leave one
whole, at nearly the same place. Here the cuts give each segment the same information, so a common
ending such as ".com" does not make a segment of its own, and the sequences that share a segment
are sifted by signature before any is aligned. Where segments would not pay, all sequences of that
length are sifted instead.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, in_place, lowest_bit, popcount, prefetch
from metricclust.metrics.edit import levenshtein
from metricclust.metrics.edit.levenshtein import TOO_LONG, WORD
from metricclust.metrics.edit.signatures import LANES, MIX, Signed, passing

#: With this many sequences for each query, sifting them all is quicker than indexing them.
FEW_QUERIES = 100
_PROBE = 32  # One look-up costs about as much as sifting this many signatures.


class Index(NamedTuple):
    #: Lengths a and b may be `fixed + relative * (a + b)` edits apart.
    fixed: float
    relative: float
    alphabet: int
    # By group of one length: the length, first sequence, first segment and log2 of table size.
    length: np.ndarray
    first: np.ndarray
    first_segment: np.ndarray
    bits: np.ndarray
    # By segment: where it starts and stops in a sequence, and where its hash table starts.
    start: np.ndarray
    stop: np.ndarray
    table: np.ndarray
    # The tables' buckets, as runs of entries: a sequence and its signature.
    buckets: np.ndarray
    entries: np.ndarray
    entry_signatures: np.ndarray


def build(queries: Signed, targets: Signed, alphabet: int, fixed: float, relative: float) -> Index:
    """The index of the targets. They may be the queries too, for the pairs among them."""
    length, first, size = targets.length, targets.first, np.diff(targets.first)
    few = len(queries.positions) * FEW_QUERIES < len(targets.positions)
    # Among themselves, sequences ask only for longer ones. Other queries may be longer too.
    edits = (fixed + 2 * relative * length) / (1 if queries is targets else 1 - relative)
    parts = np.minimum(edits + 1e-6, 2**30).astype(np.int64) + 1
    parts[(parts > length) | (parts * _PROBE > size) | few] = 0
    table_bits = np.ceil(np.log2(size + 1)).astype(np.int64) - 1
    table = np.concatenate([[0], np.cumsum(np.repeat(1 << table_bits, parts))])
    n_entries = int(parts @ size)
    index = Index(
        fixed=float(fixed),
        relative=float(relative),
        alphabet=alphabet,
        length=length,
        first=first,
        first_segment=np.concatenate([[0], np.cumsum(parts)]),
        bits=table_bits,
        start=np.empty(parts.sum(), np.int64),
        stop=np.empty(parts.sum(), np.int64),
        table=table,
        buckets=np.zeros(table[-1] + 2, np.int32),
        entries=np.empty(n_entries, np.int32),
        entry_signatures=np.zeros(n_entries + LANES, np.int64),
    )
    for group in np.flatnonzero(parts).tolist():
        members = targets.codes[targets.offsets[first[group]] : targets.offsets[first[group + 1]]]
        cuts = _cuts(members.reshape(size[group], -1), parts[group])
        segments = slice(*index.first_segment[group : group + 2])
        index.start[segments], index.stop[segments] = cuts[:-1], cuts[1:]
        _fill(targets, index, group, np.empty(size[group], np.int64))
    return index


def _cuts(members: np.ndarray, parts: int) -> np.ndarray:
    """Cuts that make two random members about equally unlikely to share each segment."""
    sample = members[:: max(len(members) // 2000, 1)]
    same = sample == np.roll(sample, len(sample) // 2, axis=0)
    given = np.column_stack([same[:, 1:], np.ones(len(same), bool)])
    chance = ((same & given).sum(axis=0) + 0.1) / (given.sum(axis=0) + 1)
    surprise = -np.log(chance)
    centres = np.cumsum(surprise) - surprise / 2
    steps = np.arange(parts + 1)
    cuts = np.searchsorted(centres, surprise.sum() * steps / parts)
    cuts[0], cuts[-1] = 0, members.shape[1]
    # No segment may be empty.
    return np.minimum(np.maximum.accumulate(cuts - steps), members.shape[1] - parts) + steps


@helper
def _bucket(codes: np.ndarray, start: int, stop: int, bits: int) -> int:
    hashed = 0
    for at in range(np.uint64(start), np.uint64(stop)):
        hashed = (hashed + codes[at] + 1) * MIX
    return (hashed >> 32) & ((1 << bits) - 1)


@in_place
def _fill(targets: Signed, index: Index, group: int, bucket_of: np.ndarray) -> None:
    """A counting sort for each segment, which leaves each bucket's sequences ascending."""
    first, size = index.first[group], index.first[group + 1] - index.first[group]
    buckets, bits = index.buckets, index.bits[group]
    for segment in range(index.first_segment[group], index.first_segment[group + 1]):
        table = index.table[segment]
        filled = buckets[table]
        buckets[table] = 0
        for k in range(size):
            at = targets.offsets[first + k]
            start, stop = at + index.start[segment], at + index.stop[segment]
            bucket_of[k] = table + _bucket(targets.codes, start, stop, bits)
            buckets[bucket_of[k]] += 1
        for bucket in range(table, index.table[segment + 1] + 1):
            filled += buckets[bucket]
            buckets[bucket] = filled
        for k in range(size - 1, -1, -1):
            buckets[bucket_of[k]] -= 1
            index.entries[buckets[bucket_of[k]]] = first + k
            index.entry_signatures[buckets[bucket_of[k]]] = targets.signatures[first + k]


def query(
    queries: Signed, targets: Signed, index: Index, among: bool, start: int, stop: int
) -> Iterator[tuple[np.ndarray, int]]:
    """Batches of rows (left, right, edits), each with the alignments that it took.

    A batch is overwritten by the next one.
    """
    n = len(targets.positions)
    masks, seen = np.zeros(index.alphabet, np.int64), np.zeros(n // 64 + 1, np.int64)
    runs, out = np.empty((n // _PROBE + 1, 2), np.int64), np.empty((3, n + 2**16), np.int32)
    while start < stop:
        start, written, aligned = query_kernel(
            queries, targets, index, among, start, stop, masks, seen, runs, out
        )
        yield out[:, :written], aligned


@in_place
def query_kernel(
    queries: Signed,
    targets: Signed,
    index: Index,
    among: bool,
    start: int,
    stop: int,
    masks: np.ndarray,
    seen: np.ndarray,
    runs: np.ndarray,
    out: np.ndarray,
) -> tuple[int, int, int]:
    """Answer queries while one more is sure to fit. Returns the next, the pairs, the alignments."""
    n = len(targets.positions)
    written = aligned = shortest = 0
    for i in range(start, stop):
        if written + n > out.shape[1]:
            return i, written, aligned
        begin, end = queries.offsets[i], queries.offsets[i + 1]
        length, mine, position = end - begin, queries.signatures[i], queries.positions[i]
        if length <= WORD:
            levenshtein.load(masks, queries.codes, begin, end)
        for group in range(shortest, len(index.length)):
            other = index.length[group]
            edits = int(min(index.fixed + index.relative * (length + other) + 1e-9, 2.0**30))
            if length - other > (0 if among else edits):
                shortest = group + 1  # Later queries are no shorter.
                continue
            if other - length > edits:
                break
            low, high = max(index.first[group], i + 1 if among else 0), index.first[group + 1]
            lost, gained = edits - max(other - length, 0), edits - max(length - other, 0)

            n_runs = _probe(queries.codes, begin, end, index, group, edits, low, runs)
            whole = n_runs < 0
            if whole:
                n_runs, runs[0, 0], runs[0, 1] = 1, low, high
            sifted = targets.signatures if whole else index.entry_signatures
            count = written
            for run in range(n_runs):
                for at in range(runs[run, 0], runs[run, 1], LANES):
                    hits = passing(sifted, at, mine, lost, gained)
                    hits &= (1 << min(runs[run, 1] - at, LANES)) - 1
                    while hits:
                        out[1, count] = at + lowest_bit(hits)
                        prefetch(index.entries, out[1, count])
                        hits &= hits - 1
                        count += 1

            # Each step has a loop of its own, so that its cache misses overlap.
            base = targets.offsets[index.first[group]] - index.first[group] * other
            count, sifted_count = written, count
            for k in range(written, sifted_count):
                j = np.int64(out[1, k] if whole else index.entries[out[1, k]])
                new = (j >= low) & ~(seen[j >> 6] >> (j & 63)) & 1
                seen[j >> 6] |= new << (j & 63)
                prefetch(targets.codes, base + j * other)
                prefetch(targets.positions, j)
                out[1, count] = j
                count += new
            for k in range(written, count):
                j = out[1, k]
                seen[j >> 6] = 0
                found = TOO_LONG
                if length <= WORD:
                    at = base + j * other
                    found = levenshtein.distance(masks, length, targets.codes, at, at + other)
                elif other > WORD:
                    row = i - len(queries.positions)  # These count from the end.
                    shared = _shared_bits(queries.grams[row], targets.grams[j - n])
                    most = max(queries.gram_counts[row], targets.gram_counts[j - n])
                    if most - shared > targets.q * edits:
                        continue
                aligned += 1
                if found <= edits:
                    out[0, written], out[1, written] = position, targets.positions[j]
                    out[2, written] = found
                    written += 1
        if length <= WORD:
            levenshtein.unload(masks, queries.codes, begin, end)
    return stop, written, aligned


@helper
def _shared_bits(a: np.ndarray, b: np.ndarray) -> int:
    shared = 0
    for word in range(len(a)):
        shared += popcount(a[word] & b[word])
    return shared


@helper
def _probe(
    codes: np.ndarray,
    begin: int,
    end: int,
    index: Index,
    group: int,
    edits: int,
    low: int,
    runs: np.ndarray,
) -> int:
    """The runs of entries that share a segment with the query; -1 if sifting all is cheaper."""
    first, budget = index.first_segment[group], index.first[group + 1] - low
    longer = end - begin - index.length[group]
    probes = (edits * edits - longer * longer) // 2 + edits + 1
    if index.first_segment[group + 1] - first <= edits or probes * _PROBE > budget:
        return -1
    count = 0
    for k in range(edits + 1):
        start, stop = begin + index.start[first + k], begin + index.stop[first + k]
        # Some whole segment k has at most k edits before it and at most edits - k after it.
        least = max(-k, longer - (edits - k), begin - start)
        for shift in range(least, min(k, longer + (edits - k), end - stop) + 1):
            bucket = index.table[first + k]
            bucket += _bucket(codes, start + shift, stop + shift, index.bits[group])
            runs[count, 0] = bucket
            prefetch(index.buckets, bucket)
            count += 1
    for k in range(count):
        start, stop = index.buckets[runs[k, 0]], index.buckets[runs[k, 0] + 1]
        runs[k, 0], runs[k, 1] = start, stop
        prefetch(index.entry_signatures, start)
        prefetch(index.entry_signatures, start + LANES - 1)
        budget -= stop - start
    return count if budget >= 0 else -1
