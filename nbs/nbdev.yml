project:
  output-dir: _docs

website:
  title: factor_granule
