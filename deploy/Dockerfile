# One image for the App and for runners. From the repository's root:
#
#     docker build -f deploy/Dockerfile -t ork .

ARG GO_IMAGE=golang:1.26
# Debian or Ubuntu. Goals see a runner's /usr, so theirs needs their toolchains.
ARG BASE_IMAGE=debian:trixie-slim

FROM ${GO_IMAGE} AS build
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags=-s -o /ork ./cmd/ork

FROM ${BASE_IMAGE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
 && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 65532 ork \
 && useradd --no-log-init --uid 65532 --gid ork --no-create-home --home-dir /var/lib/ork ork \
 && install -d -o ork -g ork -m 700 /var/lib/ork
COPY --from=build /ork /usr/local/bin/ork

# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /var/lib/ork
EXPOSE 8080
# For the App, over plain HTTP. A runner listens on nothing: use --no-healthcheck.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/8080 && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [ \"$status\" = 200 ]"]
# tini reaps what a killed git leaves behind, and signals ork alone.
ENTRYPOINT ["tini", "--", "ork"]
CMD ["serve", "--no-runner", "--data", "/var/lib/ork"]
