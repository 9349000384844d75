"""`python -m starmesh` is the `starmesh` command."""

from starmesh.cli import main

if __name__ == "__main__":
    main()
