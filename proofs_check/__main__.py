import sys

from symudrl import check_claims


def main() -> int:
    return check_claims("proofs_check")


if __name__ == "__main__":
    sys.exit(main())
