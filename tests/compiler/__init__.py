# SPDX-License-Identifier: GPL-2.0

import sys
from pathlib import Path

# The benchmarks use these modules too, without pytest's settings.
sys.path.append(str(Path(__file__).resolve().parents[2] / "compiler"))
