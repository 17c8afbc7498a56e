version: 1
goals:
  wordcount:
    about: Count the café's words faster.
    recipe: command
    edit: [src/**]
    verifier: [eval/**]
    watch: [src/**, go.mod]
    cases: {train: eval/train, heldout: eval/heldout, reserve: eval/reserve}
    setup: go mod download
    build: |
      go generate ./src
      go build -o wc ./src
    run: ./wc                     # a comment
    verify: sh eval/check.sh
    compare: none
    metrics:
      wall: {improve: 2%}
      memory: {guard: 10%}
    runner: {labels: [gpu], image: "golang:1.26", gpus: 1, cpus: 2, memory: 4GiB, timeout: 90s,
      data: corpus, network: ["API.example.com:443"], processes: 64, disk: 2GB, output: 1m, build_timeout: 1h}
    proposer: {model: anthropic/NAME}
    merge: auto
    people: require
    budget: {trials: 400, usd: 5, hours: 0.5}
agents:
  critic: {model: openai/NAME}
  hacker: {cli: coder, model: local/org/NAME}
  judge: {command: ./judge.sh}
budget: {usd_per_day: 20, hours_per_day: 8}
