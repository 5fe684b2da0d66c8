project:
  type: website
  resources: [assets/katex/fonts/*, assets/katex/*.min.*, assets/katex/LICENSE]

website:
  favicon: theme/icon.svg
  page-navigation: true
  bread-crumbs: true
  search:
    location: navbar
    type: overlay
  navbar:
    logo: theme/icon.svg
    logo-alt: ""
    collapse: false
  sidebar:
    style: docked
    collapse-level: 1

format:
  html:
    theme: [cosmo, theme/theme.scss]
    highlight-style: a11y
    toc: true
    toc-depth: 2
    grid: {sidebar-width: 280px, body-width: 900px, margin-width: 220px}
    html-math-method: {method: katex, url: /assets/katex/}
    include-after-body: theme/sliders.html

filters: [theme/readme.lua]

# tools/build_site.py derives sidebar.yml from the folders and the file numbers.
metadata-files: [nbdev.yml, sidebar.yml]
