version: "2"
run:
  build-tags: [redis]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, wastedassign]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
