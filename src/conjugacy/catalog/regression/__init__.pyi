from . import approximations as approximations
from . import gaussian_process as gaussian_process
from . import linear as linear
from . import tuned as tuned
from .case import NEW_ROWS as NEW_ROWS
from .case import own_rows as own_rows
from .gaussian_process import between_rows as between_rows
from .gaussian_process import with_nugget as with_nugget
