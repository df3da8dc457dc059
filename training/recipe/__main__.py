"""Rebuild the bundled model. Run it again after an interruption, and it carries on."""

import argparse
import logging
from pathlib import Path

from warpword.model.store.modelfile import load_model
from warpword.training.fit import pipeline
from warpword.training.recipe.stages import PRODUCTS, Recipe


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="the folder with train.csv and the other manifests")
    add("voices", type=Path, help="Kokoro's voice files")
    add("work", type=Path, help="for synthetic speech, checkpoints and the model")
    add("--seed", type=int, default=0)
    add("--init", help="go on from this model file, or from `bundled`")
    add("--only", nargs="+", choices=PRODUCTS, default=(), help="run these stages, even if done")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("warpword").setLevel(logging.INFO)
    pipeline.choose_threads()
    init = options.init and load_model(None if options.init == "bundled" else options.init)
    Recipe(options.corpus, options.voices, options.work, options.seed, init).run(options.only)


if __name__ == "__main__":
    main()
