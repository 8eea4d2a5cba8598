"""`python -m conjugacy`."""

from conjugacy.cli import program

if __name__ == "__main__":
    program()
