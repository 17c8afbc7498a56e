apiVersion: apps/v1
kind: Deployment
metadata: {name: runner, namespace: ork-runners}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ork-runner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ork-runner}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1800 # it finishes its job first
      hostUsers: false # which procMount requires
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
      containers:
        - name: runner
          image: ork-runner
          args: [runner, --server, "http://app.ork.svc:8080", --allow-http, --data, /var/lib/ork/data, --cache-size, 10GiB]
          envFrom:
            - secretRef: {name: ork-models, optional: true} # providers' keys: see docs/models.md
          env:
            - name: ORK_RUNNER_TOKEN
              valueFrom: {secretKeyRef: {name: ork-runner, key: ORK_RUNNER_TOKEN}}
          # Whole CPUs, and limits equal to requests: under the kubelet's static CPU policy, no other pod shares them.
          resources:
            requests: {ephemeral-storage: 15Gi}
            limits: {cpu: "2", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # What bubblewrap needs. The runtime's own profiles deny namespaces and mounts,
            # and a box can mount its own /proc only if no part of this one is covered.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
          volumeMounts:
            - {name: data, mountPath: /var/lib/ork}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
