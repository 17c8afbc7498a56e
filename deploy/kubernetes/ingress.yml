# /metrics needs no credential, so it stays inside. The controller must accept
# bodies of 64 MiB, and wait 30 s for a reply.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, namespace: ork}
spec:
  tls:
    - {hosts: [ork.example.com], secretName: ork-tls}
  rules:
    - host: ork.example.com
      http:
        paths:
          - path: /webhook
            pathType: Exact
            backend: {service: {name: app, port: {name: http}}}
          - path: /ui
            pathType: Prefix
            backend: {service: {name: app, port: {name: http}}}
          # Only for runners outside the cluster.
          - path: /runner
            pathType: Prefix
            backend: {service: {name: app, port: {name: http}}}
