services:
  main:
    depends_on:
      shop: {condition: service_healthy}
  shop:
    image: busybox
    command: sh -c 'httpd -f -vv -h /www 2>/requests'
    volumes: [./shop:/www]
    healthcheck:
      test: [CMD, nc, 127.0.0.1, "80", -e, "true"]
      interval: 1s
      retries: 30
