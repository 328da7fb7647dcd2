site_name: metricclust
site_description: Exact hierarchical clustering of anything with a distance
use_directory_urls: false  # The built pages then open from disk, without a server.

theme:
  name: material
  font: false  # Web fonts would be fetched from the network.
  features: [navigation.sections, content.code.copy]

extra:
  generator: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - For analysts:
      - Logs: logs.md
      - Changes: changes.md
      - Domain names: dns.md
      - Names and entities: entities.md
      - Records and vectors: records.md
      - The HTML report: report.md
  - For programmers:
      - Python: python.md
      - Your own distance: custom.md
      - Several machines: distributed.md
      - Architecture: architecture.md
  - For researchers:
      - The method: method.md
      - Studying your own distance: research.md
      - The paper, reproduced: paper.md
      - Performance: performance.md
      - Quality: quality.md
  - Reference:
      - Commands: reference/commands.md
      - Python API: reference/api.md
      - Files: reference/files.md
      - Log formats: reference/log-formats.md
      - Metrics: reference/metrics.md
      - Results: reference/results.md
      - Models: reference/models.md
      - Limits: reference/limits.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

hooks:
  - scripts/mkdocs_hooks.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            docstring_section_style: list
            docstring_options:
              # A metric's arguments are its attrs fields, which the parser does not see.
              warn_unknown_params: false
              warn_missing_types: false
              returns_named_value: false
              returns_multiple_items: false
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            members_order: source
            separate_signature: true
            filters: ["!^_"]
