"""The latent warp: its minimum or its free energy, over one template a word or several."""

from benchmarks.studies.fold import ERRORS, Fold, Rows

HEADER = ("Warps, and templates a word", *ERRORS)
TEMPLATES = ((9,), (7, 11), (6, 8, 10, 12))


def study(fold: Fold) -> Rows:
    for name, temperature in (("Minimum", 0), ("Free energy", 1)):
        for lengths in TEMPLATES:
            network = fold.train(fold.network(lengths), temperature=temperature)
            yield f"{name}, {len(lengths)}", fold.score(network)
