version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, misspell, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions: [(net/http.ResponseWriter).Write]
formatters:
  enable: [gofmt, goimports]
