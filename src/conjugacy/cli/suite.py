"""`conjugacy suite`: the catalog's pairs, and samplers against them."""

from argparse import ArgumentParser, Namespace

from conjugacy.cli import options, output, samplers, workers
from conjugacy.errors import InputError

_PAIRS_FOR_A_WORKER = 7  # fewer would not repay its imports


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("pairs", nargs="*", metavar="PAIR", help="as in poisson (default: all)")
    add("--list", action="store_true", help="print the names of the pairs, and stop")
    add("--rows", type=options.count, default=20, metavar="N", help="of each problem (default: 20)")
    add(
        "--sampler",
        "--samplers",
        action="extend",
        type=lambda text: text.split(","),
        default=[],
        metavar="LIST",
        help=f"rank these against the exact posteriors: {samplers.HELP}",
    )
    options.add_seed(parser)
    options.add_output(parser)
    options.add_sampler(parser)
    workers.configure(parser)


def run(args: Namespace) -> int:
    from conjugacy import catalog

    if args.list:
        if args.json or args.out:
            raise InputError("--list prints plain text; it takes neither --json nor --out.")
        width = max(map(len, catalog.PAIRS))
        print("\n".join(f"{name:{width}}  {pair.title}" for name, pair in catalog.PAIRS.items()))
        return 0
    output.prepare(args, map(samplers.file_of, args.sampler), default="conjugacy-suite.html")
    pairs = [catalog.pair_named(name) for name in args.pairs] or None
    settings = options.sampler(args)
    named = dict(map(samplers.loaded, dict.fromkeys(args.sampler)))
    if len(named) < len(set(args.sampler)):
        raise InputError("Two samplers have the same name. Rename one of the functions.")

    from conjugacy.studies.suite import suite

    # Samplers are timed, so they get the machine to themselves.
    worthwhile = 1 if named else len(pairs or catalog.PAIRS) // _PAIRS_FOR_A_WORKER
    with workers.executor(args, worthwhile) as executor:
        found = suite(
            pairs,
            samplers=named,
            settings=settings,
            rows=args.rows,
            executor=executor,
            seed=args.seed,
        )
    output.deliver(found, args)
    return found.exit_code
