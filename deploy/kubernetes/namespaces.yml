apiVersion: v1
kind: Namespace
metadata:
  name: ork
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Runners are apart from the App's secrets. No stricter level lets bubblewrap make namespaces.
apiVersion: v1
kind: Namespace
metadata:
  name: ork-runners
  labels:
    pod-security.kubernetes.io/enforce: privileged
