site_name: conjugacy
site_description: Is this closed-form posterior right?
strict: true
theme:
  name: readthedocs
  highlightjs: false
extra_css:
  - tables.css
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Start: index.md
  - Checking:
      - checking.md
      - verdict.md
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
      - api.md
      - speed.md
  - Contributing:
      - architecture.md
      - adding-a-pair.md
