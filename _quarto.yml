# `empdyn site` builds this website. So does `quarto render`, where `python` has empdyn installed.
project:
  type: website
  output-dir: _site
  pre-render: recovery/site/generate.py
  render: [index.md, docs/*.md, pages/*.md, pages/suites/*/*.md, pages/systems/*.md]
  resources: [pages/examples/*, pages/figures/*]

website:
  title: empdyn
  favicon: recovery/site/icon.svg
  page-navigation: true
  navbar:
    left:
      - {text: Manual, href: docs/tutorial.md}
      - {text: Examples, href: pages/examples.md}
      - {text: Benchmarks, href: pages/benchmarks.md}
  sidebar:
    - title: Manual
      contents:
        - section: Using empdyn
          contents: [docs/tutorial.md, docs/data.md, docs/choosing.md, docs/running.md, docs/report.md,
                     docs/forecasts.md, docs/batches.md, docs/limits.md]
        - section: Methods
          contents: [docs/derivatives.md, docs/explore.md, docs/ode.md, docs/sde.md, docs/maps.md, docs/classical.md,
                     docs/residuals.md, docs/validation.md, docs/pysr.md]
        - section: Reference
          contents: [docs/settings.md, docs/library.md, docs/r-package.md, docs/speed.md, docs/benchmarks.md,
                     docs/architecture.md]
    - title: Benchmarks
      collapse-level: 1
      contents:
        - {text: Overview, href: pages/benchmarks.md}
        - {section: ODEs, contents: pages/suites/odes/*.md}
        - {section: SDEs, contents: pages/suites/sdes/*.md}
        - {section: Maps, contents: pages/suites/maps/*.md}
        - {section: Derivatives, contents: pages/suites/derivatives/*.md}
        - {section: Pure noise, contents: pages/suites/pure-noise/*.md}
        - {section: R package, contents: pages/suites/r-package/*.md}
        - {section: Validation, contents: pages/suites/validation/*.md}
        - {section: Speed, contents: pages/suites/speed/*.md}
        - {section: System by system, contents: pages/systems/*.md}

lang: en-GB
format:
  html:
    # The other ways of showing mathematics load from the network.
    html-math-method: mathml
    from: markdown+lists_without_preceding_blankline-citations
    css: [templates/assets/report.css, recovery/site/site.css]
    filters: [recovery/site/include.lua, {at: post-finalize, path: templates/assets/finish.lua}]
    tbl-colwidths: false
    grid: {body-width: 900px, margin-width: 200px}
    fontsize: 0.97em
    toc: true
    toc-depth: 2
