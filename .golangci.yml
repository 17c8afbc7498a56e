version: "2"

run:
  build-tags: [live]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports run one way: cmd -> app -> runner -> checks -> recipes.
      rules:
        recipes:
          files: ["**/recipes/**"]
          deny:
            - {pkg: ork/checks, desc: recipes is the bottom layer}
            - {pkg: ork/runner, desc: recipes is the bottom layer}
            - {pkg: ork/app, desc: recipes is the bottom layer}
            - {pkg: ork/cmd, desc: recipes is the bottom layer}
        checks:
          files: ["**/checks/**"]
          deny:
            - {pkg: ork/runner, desc: checks may import only recipes}
            - {pkg: ork/app, desc: checks may import only recipes}
            - {pkg: ork/cmd, desc: checks may import only recipes}
        pure:
          files: ["**/checks/**", "!$test"]
          deny:
            - {pkg: os, desc: checks are pure functions}
            - {pkg: net, desc: checks are pure functions}
            - {pkg: syscall, desc: checks are pure functions}
            - {pkg: crypto/rand, desc: checks are pure functions}
        runner:
          files: ["**/runner/**/*.go", "**/runner/*.go"]
          deny:
            - {pkg: ork/app, desc: a runner knows nothing of the bot}
            - {pkg: ork/cmd, desc: a runner knows nothing of the bot}
            - {pkg: ork/recipes$, desc: a runner knows no recipe}
            - {pkg: ork/recipes/command, desc: a runner knows no recipe}
        app:
          files: ["**/app/**"]
          deny:
            - {pkg: ork/cmd, desc: cmd is the top layer}
        # Inside app: rsi -> improve -> review -> redteam -> measure -> ledger.
        rsi:
          files: ["**/app/**", "!**/app/bot/**", "!**/app/rsi/**"]
          deny:
            - {pkg: ork/app/rsi, desc: only the bot is above rsi}
        redteam:
          files: ["**/app/redteam/**", "!$test"]
          deny:
            - {pkg: ork/app/improve, desc: improve is above redteam}
            - {pkg: ork/app/review, desc: review imports redteam}
        review:
          files: ["**/app/review/**"]
          deny:
            - {pkg: ork/app/improve, desc: improve imports review}
        measure:
          files: ["**/app/measure/**", "!$test"]
          deny:
            - {pkg: ork/app/improve, desc: improve imports measure}
            - {pkg: ork/app/review, desc: review imports measure}
            - {pkg: ork/app/forge, desc: measure knows no forge}
        ledger:
          files: ["**/app/ledger/**"]
          deny:
            - {pkg: ork/app/improve, desc: the ledger is below the loops}
            - {pkg: ork/app/review, desc: the ledger is below the loops}
            - {pkg: ork/app/measure, desc: the ledger is below the loops}
        docker:
          files: ["$all", "!**/runner/sandbox/docker/**"]
          deny:
            - {pkg: github.com/docker/docker, desc: the client is frozen upstream; keep it in one package}
        stand-ins:
          files: ["$all", "!$test", "!**/githubtest/*.go"]
          deny:
            - {pkg: ork/app/forge/githubtest, desc: the stand-in is for tests only}
            - {pkg: ork/runner/model/modeltest, desc: the scripted server is for tests only}
        test-databases:
          files: ["$all", "!$test"]
          deny:
            - {pkg: ork/app/database/databasetest, desc: it starts servers and is for tests only}
        validator:
          files: ["$all", "!**/githubtest/openapi/**"]
          deny:
            - {pkg: github.com/getkin/kin-openapi, desc: it is large and must stay out of the binary}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ork/]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
