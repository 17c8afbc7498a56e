# docs/deploy.md says which secrets to make first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespaces.yml
  - app.yml
  - ingress.yml
  - runner.yml
  - runner-gpu.yml
  - network-policy.yml

# Your own builds of deploy/Dockerfile. No registry can have this name.
images:
  - {name: ork, newName: registry.invalid/ork, newTag: your-tag}
  # The same image, or one that adds your goals' toolchains.
  - {name: ork-runner, newName: registry.invalid/ork, newTag: your-tag}

replicas:
  - {name: runner, count: 1}
  - {name: runner-gpu, count: 0}
