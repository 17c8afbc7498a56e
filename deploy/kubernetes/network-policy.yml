apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: app, namespace: ork}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: ork}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: ork-runners}
        # Put this label on the namespaces of your ingress controller and of Prometheus.
        - namespaceSelector:
            matchLabels: {ork-client: "true"}
---
# A goal's `setup` is a repository's code, and has its runner's network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: runners, namespace: ork-runners}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 8080}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: ork}
          podSelector:
            matchLabels: {app.kubernetes.io/name: ork}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
    # Public package registries, but no private network and no cloud's link-local metadata service.
    - ports: [{port: 443}, {port: 80}]
      to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
