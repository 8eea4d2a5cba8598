"""`python -m conjugacy`."""

import sys

from conjugacy.cli import main

if __name__ == "__main__":
    sys.exit(main())
