from . import html as html
from . import markdown as markdown
from . import terminal as terminal
from .html import GENERATOR as GENERATOR
from .html import escape as escape
from .latex import mathml as mathml
from .spreadsheet import csv_text as csv_text
