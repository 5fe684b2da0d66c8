"""`python -m factor_granule` runs the main job."""

import sys

from factor_granule.classifiers.main_job import main

if __name__ == "__main__":
    sys.exit(main())
