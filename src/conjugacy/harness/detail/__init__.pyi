from .moment_rows import statement_rows as statement_rows
from .on_demand import Detached as Detached
from .on_demand import OnDemand as OnDemand
