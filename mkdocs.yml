# The manual's site. From this folder: uv run python -m zensical serve
site_name: conjugacy
site_description: Is this closed-form posterior right?
strict: true
watch: [src, examples, tools]
theme:
  font: false
  features: [content.code.copy, navigation.footer, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
extra_css:
  - manual.css
validation:
  anchors: warn
markdown_extensions:
  - admonition
  - tables
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences
  # A line `--8<-- "examples/regression.py"` stands for that file.
  - pymdownx.snippets:
      base_path: [.]
      check_paths: true
  - pymdownx.arithmatex:
      generic: true
      inline_syntax: [dollar]
      block_syntax: [dollar]
  - tools.typeset:Typesetting
  - tools.tables:LabelledCells
plugins:
  - search:
      # Words are split at punctuation, but an option such as --seed keeps its dashes.
      # Numbers are skipped, since a pasted message has numbers of its own.
      separator: '[\s_,:;!=\[\]()\\"`/]+|(?<=\w)-|\b\d[\d.]*(?:e[-+]?\d+)?\b|\.'
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [tools/reference.py]
            filters: public
            inherited_members: true
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_if_no_docstring: true
            show_labels: false
            show_bases: false
            show_source: false
            show_root_toc_entry: false
            docstring_section_style: list
            docstring_options:
              warnings: false
nav:
  - Start: index.md
  - Checking:
      - checking.md
      - derive.md
      - gibbs.md
      - samplers.md
      - variational.md
      - other-libraries.md
      - verdict.md
      - sampled-check.md
      - sweep.md
      - calibration.md
      - suite.md
  - Gallery:
      - gallery/index.md
      - gallery/regression.md
      - gallery/hierarchies.md
      - gallery/mixtures.md
      - gallery/time-series.md
      - gallery/variational.md
  - Models:
      - regression.md
      - groups.md
      - tuning.md
      - gaussian-processes.md
      - approximations.md
      - comparing-models.md
      - catalog.md
  - Teaching:
      - lessons.md
  - Reference:
      - commands.md
      - files.md
      - reports.md
      - json.md
      - speed.md
  - API:
      - Overview: api.md
      - api/conjugacy.md
      - api/testing.md
      - api/distributions.md
      - api/analytic.md
      - api/models.md
      - api/catalog.md
      - api/tables.md
  - Contributing:
      - architecture.md
      - adding-a-pair.md
