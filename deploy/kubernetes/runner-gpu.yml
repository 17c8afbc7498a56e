apiVersion: apps/v1
kind: Deployment
metadata: {name: runner-gpu, namespace: ork-runners}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ork-runner-gpu}
  # A new pod may have to wait for the old one's GPU.
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ork-runner-gpu}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 3600 # it finishes its job first
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: runner
          image: ork-runner
          # A box can mount its own /proc only if the container has one with no part covered, and
          # NVIDIA's runtime may cover /proc/driver/nvidia whatever procMount says. So root mounts
          # a second one, and gives up everything before ork starts.
          command:
            - sh
            - -c
            - mount -t proc proc /mnt && exec setpriv --reuid 65532 --regid 65532 --clear-groups --inh-caps -all --no-new-privs tini -- ork "$@"
            - sh
          args: [runner, --server, "http://app.ork.svc:8080", --allow-http, --data, /var/lib/ork/data, --cache-size, 40GiB, --label, gpu]
          envFrom:
            - secretRef: {name: ork-models, optional: true} # providers' keys: see docs/models.md
          env:
            - name: ORK_RUNNER_TOKEN
              valueFrom: {secretKeyRef: {name: ork-runner, key: ORK_RUNNER_TOKEN}}
            - {name: HOME, value: /var/lib/ork}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"} # libcuda and nvidia-smi
          resources:
            requests: {ephemeral-storage: 50Gi}
            limits: {cpu: "4", memory: 32Gi, nvidia.com/gpu: 1}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [SYS_ADMIN, SETUID, SETGID]}
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: data, mountPath: /var/lib/ork}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
