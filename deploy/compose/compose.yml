# The App, PostgreSQL and one runner on one machine. See docs/deploy.md.
#
#     docker compose -f deploy/compose/compose.yml --env-file ~/.config/ork/ork.env up --build --wait
#
# The env file only fills in this one, so a service gets no more than is listed for it.
name: ork

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  app:
    <<: *confined
    image: ork
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    command: [serve, --no-runner, --data, /var/lib/ork]
    environment:
      ORK_APP_ID: ${ORK_APP_ID:?ork setup writes it to ork.env}
      ORK_OWNERS: ${ORK_OWNERS:?ork setup writes it to ork.env}
      ORK_WEBHOOK_SECRET: ${ORK_WEBHOOK_SECRET:?ork setup writes it to ork.env}
      ORK_GITHUB_URL: ${ORK_GITHUB_URL:-}
      ORK_PUBLIC_URL: ${ORK_PUBLIC_URL:-}
      ORK_CLIENT_ID: ${ORK_CLIENT_ID:-}
      ORK_CLIENT_SECRET: ${ORK_CLIENT_SECRET:-}
      ORK_ONBOARDING: ${ORK_ONBOARDING:-}
      ORK_CASE_SOURCES: ${ORK_CASE_SOURCES:-}
      ORK_PRIVATE_KEY_FILE: /run/secrets/app.pem
      ORK_RUNNER_TOKEN: &token ${ORK_RUNNER_TOKEN:?put the output of openssl rand -hex 32 in the env file}
      ORK_DATABASE_URL: postgres://ork@database/ork?sslmode=disable
      # Not in the URL, where some characters would need escaping.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put the output of openssl rand -hex 32 in the env file}
    secrets: [app.pem]
    volumes: ["app:/var/lib/ork"]
    tmpfs: [/tmp]
    networks: [default, database]
    # For a proxy that provides HTTPS, and passes on only /webhook, /runner/ and /ui/.
    ports: ["127.0.0.1:8080:8080"]
    stop_grace_period: 45s
    depends_on:
      database: {condition: service_healthy}

  database:
    <<: *confined
    image: postgres:17
    user: postgres
    read_only: false
    environment:
      POSTGRES_USER: ork
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # By TCP, since the image first runs a temporary server on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ork]
      interval: 5s
      start_period: 60s

  runner:
    <<: *confined
    image: ork
    pull_policy: never # app builds it
    command: [runner, --server, "http://app:8080", --allow-http, --name, compose, --data, /var/lib/ork]
    environment:
      ORK_RUNNER_TOKEN: *token
      # For goals and agents that name a model. The App needs none of these.
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      ORK_ALLOWED_MODELS: ${ORK_ALLOWED_MODELS:-}
      ORK_MODEL_PRICES: ${ORK_MODEL_PRICES:-}
    # What bubblewrap needs. It needs neither root nor a capability.
    security_opt:
      - no-new-privileges:true
      - seccomp=seccomp.json # Docker's default, and the calls that make namespaces and mounts
      - systempaths=unconfined # a box can mount its own /proc only if no part of this one is covered
      - apparmor=unconfined # Docker's profile denies every mount
    volumes: ["runner:/var/lib/ork"]
    tmpfs: [/tmp]
    healthcheck: {disable: true}
    stop_grace_period: 30m # it finishes its job first
    depends_on:
      app: {condition: service_healthy}

networks:
  database: {internal: true}

secrets:
  # Mounted as it is, so user or group 65532 must be able to read it.
  app.pem:
    file: ${ORK_PRIVATE_KEY_FILE:?ork setup writes it to ork.env}

volumes:
  app:
  database:
  runner:
