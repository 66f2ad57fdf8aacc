"""The Merkle tree of RFC 6962. A node is named by its level and index; only complete subtrees are stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

Nodes = Callable[[int, int], bytes]


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


@dataclass
class Frontier:
    """The roots of the tree's complete subtrees, largest first: all that is needed to go on appending."""

    size: int = 0
    peaks: list[bytes] = field(default_factory=list)

    def append(self, leaf: bytes) -> list[tuple[int, int, bytes]]:
        """Returns the level, index and hash of each node that the leaf completes."""
        level, index, node = 0, self.size, leaf_hash(leaf)
        completed = [(level, index, node)]
        while index % 2:
            level, index, node = level + 1, index // 2, _parent(self.peaks.pop(), node)
            completed.append((level, index, node))
        self.peaks.append(node)
        self.size += 1
        return completed

    @property
    def root(self) -> bytes:
        if not self.peaks:
            return sha256().digest()
        node = self.peaks[-1]
        for peak in reversed(self.peaks[:-1]):
            node = _parent(peak, node)
        return node


def _middle(start: int, end: int) -> int:
    return start + (1 << (end - start - 1).bit_length() - 1)


def subtree_root(start: int, end: int, nodes: Nodes) -> bytes:
    width = end - start
    if width.bit_count() == 1:
        return nodes(width.bit_length() - 1, start // width)
    middle = _middle(start, end)
    return _parent(subtree_root(start, middle, nodes), subtree_root(middle, end, nodes))


def _descent(index: int, size: int) -> list[tuple[range, range]]:
    """From the root down to a leaf: at each step the subtree that holds it, and that subtree's sibling."""
    steps = []
    ours = range(size)
    while len(ours) > 1:
        middle = _middle(ours.start, ours.stop)
        left, right = range(ours.start, middle), range(middle, ours.stop)
        steps.append((left, right) if index in left else (right, left))
        ours = steps[-1][0]
    return steps


def inclusion_proof(index: int, size: int, nodes: Nodes) -> list[bytes]:
    return [subtree_root(sibling.start, sibling.stop, nodes) for _, sibling in reversed(_descent(index, size))]


def proves_inclusion(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size < 1 << 62 or len(proof) != len(steps := _descent(index, size)):
        return False
    node = leaf_hash(leaf)
    for (_, sibling), other in zip(reversed(steps), proof, strict=True):
        node = _parent(other, node) if sibling.start < index else _parent(node, other)
    return node == root


def _consistency_spans(old: int, new: int) -> list[range]:
    """The subtrees whose roots make the proof, from the leaves up."""
    if old in (0, new):
        return []
    # Walk towards the old tree's last leaf, as far as the first subtree that ends where the old tree does.
    spans = []
    for ours, sibling in _descent(old - 1, new):
        spans.append(sibling)
        if ours.stop == old:
            # If that subtree is the whole old tree, the verifier has its root already.
            spans += [ours] if ours.start else []
            break
    return spans[::-1]


def consistency_proof(old: int, new: int, nodes: Nodes) -> list[bytes]:
    return [subtree_root(span.start, span.stop, nodes) for span in _consistency_spans(old, new)]


def proves_consistency(old: int, old_root: bytes, new: int, new_root: bytes, proof: Sequence[bytes]) -> bool:
    """Whether the new tree begins with the very leaves of the old one."""
    if not 0 <= old <= new < 1 << 62 or len(proof) != len(spans := _consistency_spans(old, new)):
        return False
    if old == 0:
        return new > 0 or new_root == Frontier().root
    steps = list(zip(spans, proof, strict=True))
    before = after = steps.pop(0)[1] if steps and spans[0].stop == old else old_root
    for span, other in steps:
        if span.start < old:
            before, after = _parent(other, before), _parent(other, after)
        else:
            after = _parent(after, other)
    return (before, after) == (old_root, new_root)
