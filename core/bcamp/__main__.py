import sys

from bcamp.cli import main

sys.exit(main())
