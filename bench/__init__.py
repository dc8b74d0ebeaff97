"""Times freqnorm beside its peers and its floors. `python -m bench --help` lists the options."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The float64 reference, the daemon's starter and its client are those of the tests.
sys.path.insert(0, str(ROOT / "tests"))
