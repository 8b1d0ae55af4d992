site_name: Evenhand
site_dir: build/manual
use_directory_urls: false # So that the built manual opens from disk.
hooks: [docs/hooks.py]
exclude_docs: hooks.py

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions: [admonition, tables, pymdownx.superfences, toc: { permalink: true }]

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # Query's fields and each part's options are added to docstrings on import.
            force_inspection: true
            docstring_options: { warn_missing_types: false }
            filters: ["!^_"]
            heading_level: 3
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - tutorial.md
  - Using it:
      - rooms.md
      - asking.md
      - data.md
      - exports.md
      - recommending.md
      - conditions.md
      - strategies.md
      - scorers.md
      - explanations.md
      - ledger.md
      - service.md
  - Measuring:
      - evaluating.md
      - auditing.md
  - Reference:
      - reference.md
      - glossary.md
      - methods.md
      - architecture.md
      - changelog.md
  - Results:
      - results/asking.md
      - results/strategies.md
      - results/learned.md
      - results/scorers.md
      - results/explanations.md
      - results/fairness.md
      - results/over-time.md
      - results/speed.md
