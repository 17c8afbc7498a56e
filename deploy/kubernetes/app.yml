apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: ork}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: ork}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ork}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named ork would add ORK_ variables
      terminationGracePeriodSeconds: 50 # the pause below, and ork's 40 s
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ork}
      containers:
        - name: app
          image: ork
          args: [serve, --no-runner, --data, /var/lib/ork/data]
          envFrom:
            - secretRef: {name: ork-env}
          env:
            - {name: ORK_PRIVATE_KEY_FILE, value: /etc/ork/app.pem}
            # Named so that no pod starts without them. Each replica would otherwise keep a database of its own.
            - name: ORK_DATABASE_URL
              valueFrom: {secretKeyRef: {name: ork-env, key: ORK_DATABASE_URL}}
            - name: ORK_RUNNER_TOKEN
              valueFrom: {secretKeyRef: {name: ork-env, key: ORK_RUNNER_TOKEN}}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # Not /readyz: a restart does not bring a database back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          # GitHub does not send a webhook twice, so keep listening until the ingress has let go.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: key, mountPath: /etc/ork, readOnly: true}
            - {name: data, mountPath: /var/lib/ork}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: key
          secret: {secretName: ork-key, defaultMode: 0440}
        - {name: data, emptyDir: {}} # only a cache
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: app, namespace: ork}
spec:
  selector: {app.kubernetes.io/name: ork}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: app, namespace: ork}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: ork}
