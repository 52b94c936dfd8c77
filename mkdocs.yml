site_name: preclin
nav:
  - Start: index.md
  - Planning: planning.md
  - Allocating mice: allocate.md
  - Monitoring a study: monitor.md
  - Analyses:
      - Tumour growth: analyses/growth.md
      - Mouse clinical trial: analyses/trial.md
      - Growth delay: analyses/delay.md
      - Competition assay: analyses/competition.md
      - Drug adaptation: analyses/adaptation.md
  - The page: page.md
  - Your files: files.md
  - Reading the report: report.md
  - Names and settings: settings.md
  - Methods:
      - The growth verdict: methods/verdict.md
      - Growth curves: methods/growth.md
      - Customary endpoints: methods/endpoints.md
      - Doses: methods/doses.md
      - Regrowth: methods/regrowth.md
      - Mouse clinical trial: methods/trial.md
      - Markers of response: methods/markers.md
      - Growth delay: methods/delay.md
      - Competition assay: methods/competition.md
      - Drug adaptation: methods/adaptation.md
  - From other tools: other-tools.md
  - Evidence: evidence.md
  - Speed: speed.md
  - Limits: limits.md
  - Python reference: reference.md
  - Architecture: architecture.md
theme:
  font: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            show_source: false
            show_root_heading: true
            show_root_full_path: false
