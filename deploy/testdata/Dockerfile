# What .ci/deploy uses in place of images from a registry. It makes local-debian itself.

# Like postgres, as far as the Compose file uses that.
FROM local-debian AS postgres
RUN mkdir /etc/postgresql-common && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
 && apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql-17 \
 && install -d -o postgres -g postgres -m 700 /var/lib/postgresql/data
ENV PATH=/usr/lib/postgresql/17/bin:$PATH PGDATA=/var/lib/postgresql/data
COPY postgres.sh /
STOPSIGNAL SIGINT
CMD ["bash", "/postgres.sh"]

# A machine for the units, whose systemd starts nothing else.
FROM local-debian AS systemd
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends systemd bubblewrap ca-certificates git \
 && printf '[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\n' >/etc/systemd/system/idle.target \
 && rm -r /usr/lib/systemd/system/*.wants /etc/systemd/system/*.wants
# Its own part of the cgroup v2 tree, writable, whichever version the host uses.
# LoadCredential needs shared mounts.
CMD ["sh", "-c", "umount -R /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && mount --make-rshared / && exec /usr/lib/systemd/systemd --unit=idle.target"]
