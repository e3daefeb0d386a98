# Push the image from docker/Dockerfile and name it below, then:
#   kubectl create secret generic intentd \
#     --from-literal=INTENTD_STORE=postgresql://… --from-literal=INTENTD_API_KEY=…
#   kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/replicas.yaml
  - kubernetes/proxy.yaml
configMapGenerator:
  - name: intentd-proxy
    files: [routing.cfg, replicas.cfg]
images:
  - name: intentd
    newName: registry.example.com/intentd
    newTag: 0.1.0
