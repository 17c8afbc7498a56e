FROM busybox
COPY test.sh /tests/
