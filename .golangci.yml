version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - unconvert
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The adapters that keep deprecated names working, and their tests, have to use those names.
      - path: deprecated(_test)?\.go$
        text: SA1019
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
