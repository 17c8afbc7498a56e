FROM busybox
WORKDIR /app
