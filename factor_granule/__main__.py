"""`python -m factor_granule` runs the main job."""

import gc
import sys

from factor_granule.classifiers.main_job import main

if __name__ == "__main__":
    gc.freeze()  # Searching the libraries' objects for garbage would outlast a small table's fits.
    sys.exit(main())
