import sys

from symudrl.cli.main import main

sys.exit(main())
