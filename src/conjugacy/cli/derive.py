"""`conjugacy derive`: the full conditionals and the posterior of the model in a Python file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from conjugacy.cli import options, output
from conjugacy.cli.check import definitions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.py", help="is run, and defines model")
    options.add_output(parser)


def run(args: Namespace) -> int:
    output.prepare(args, [args.file])
    model = definitions(args.file, "model")["model"]

    from conjugacy.harness.derive import derive

    output.deliver(derive(model), args, title=Path(args.file).name)
    return 0
