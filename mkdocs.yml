site_name: gapk-theory
site_description: Genetic-algorithm formulas in place of CLASS and CAMB
site_dir: build/site
strict: true
theme: readthedocs
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - index.md
  - Use it:
      - getting-started.md
      - swapping.md
      - montepython.md
      - api.md
      - sampling.md
      - clusters.md
  - The physics:
      - formulas.md
      - closed-form.md
      - nonlinear.md
      - cmb.md
      - likelihoods.md
      - full-shape.md
      - gravity.md
  - Trust it:
      - accuracy.md
      - limits.md
      - speed.md
  - Extend it:
      - calibration.md
      - design.md
      - contributing.md
  - reference.md
  - glossary.md
markdown_extensions:
  - tables
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            filters: ["!^_"]
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
