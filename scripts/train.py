"""`hf-mtqa train` as a script, for `accelerate launch scripts/train.py RECIPE --output DIR`."""

import sys

from hf_mtqa.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
