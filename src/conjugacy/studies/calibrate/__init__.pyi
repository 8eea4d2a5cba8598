from .calibration import Calibration as Calibration
from .calibration import calibrate as calibrate
from .under_test import ROWS as ROWS
from .under_test import require_rows as require_rows
from .uniformity import GRID as GRID
from .uniformity import INTERVAL as INTERVAL
from .uniformity import Quantity as Quantity
