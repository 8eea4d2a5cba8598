from .by_type import layout_of as layout_of
from .densities import density_gallery as density_gallery
from .fit import about_fit as about_fit
from .fit import beside_comparison as beside_comparison
