"""Lets the tests import bench/, however pytest was started."""

import sys

from support.environment import ROOT

sys.path.append(str(ROOT))
