version: "2"
run:
  build-tags: [integration]
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, intrange, misspell, nolintlint, rowserrcheck, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: schemas, spec, dsl, scorers, engine, what is built on engine, cmd.
    depguard:
      rules:
        spec:
          files: ["**/spec/**", "**/schemas/**", "!$test"]
          deny:
            - {pkg: github.com/evalspec/evalspec/dsl, desc: dsl is built on spec}
            - {pkg: github.com/evalspec/evalspec/scorers, desc: scorers is built on spec}
            - {pkg: github.com/evalspec/evalspec/engine, desc: engine is built on spec}
        dsl:
          files: ["**/dsl/**", "!$test"]
          deny:
            - {pkg: github.com/evalspec/evalspec/scorers, desc: scorers is built on dsl}
            - {pkg: github.com/evalspec/evalspec/engine, desc: engine is built on dsl}
        scorers:
          files: ["**/scorers/**", "!$test"]
          deny:
            - {pkg: github.com/evalspec/evalspec/engine, desc: engine is built on scorers}
        engine:
          files: ["**/engine/*.go", "**/engine/internal/**", "**/engine/result/**", "!$test"]
          deny:
            - {pkg: github.com/evalspec/evalspec/engine/report, desc: report is built on engine}
            - {pkg: github.com/evalspec/evalspec/engine/server, desc: server is built on engine}
            - {pkg: github.com/evalspec/evalspec/engine/temporal, desc: temporal is built on engine}
            - {pkg: github.com/evalspec/evalspec/engine/optimize, desc: optimize is built on engine}
formatters:
  enable: [gofmt]
