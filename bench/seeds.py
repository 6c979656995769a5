"""The seed from which a benchmark draws its inputs, so that nothing can be tuned to one input."""

import argparse
import secrets
import sys


def parse_with_seed(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Parses the command line with one more option, `--seed`, and prints the seed."""
    parser.add_argument(
        "--seed", type=int, default=secrets.randbits(31), help="(default: a fresh one)"
    )
    options = parser.parse_args()
    if options.seed < 0:
        parser.error("--seed takes a whole number")
    print(f"Inputs are drawn with --seed {options.seed}", file=sys.stderr)
    return options
