# The gateway and five services. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: powercontext

images:
  - name: powercontext
    newName: powercontext # your registry's name for the image
    newTag: 0.2.0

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

components:
  - components/tls # or components/plaintext, where the network encrypts
  # - components/telemetry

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
      # A pod's address may stay in the cluster's DNS cache for 30 s, and its callers look again every 5 s.
      - POWERCONTEXT_DRAIN_DELAY=40

secretGenerator:
  - name: secrets
    envs: [secrets.env]
