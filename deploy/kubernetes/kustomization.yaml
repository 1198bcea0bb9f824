# The gateway and five services. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: powercontext

images:
  - name: powercontext
    newName: powercontext # your registry's name for the image
    newTag: 0.1.0

resources:
  - namespace.yaml
  - network.yaml
  - migrate.yaml
  - services/gateway.yaml
  - services/scope-catalog.yaml
  - services/continuity.yaml
  - services/handoff-read.yaml
  - services/activity-ingest.yaml
  - services/report-assembler.yaml

# components:
#   - components/tls
#   - components/telemetry

patches:
  - path: pod.yaml
    target: { kind: Deployment|Job }
  - path: server.yaml
    target: { kind: Deployment }

configMapGenerator:
  - name: settings
    literals:
      - POWERCONTEXT_HOST=0.0.0.0
      - POWERCONTEXT_LOG_FORMAT=json
      # Long enough for a pod's address to leave DNS, and for its callers to look again.
      - POWERCONTEXT_DRAIN_DELAY=15
      # Without components/tls the token crosses the cluster's network in the clear.
      - POWERCONTEXT_TRUSTED_NETWORK=true
      - SCHEME=http

secretGenerator:
  - name: secrets
    envs: [secrets.env]
