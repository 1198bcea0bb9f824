# Nothing passes but DNS, the databases, and what each service's own policy allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    # To any address, since a node-local DNS cache is no pod that a selector could name.
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
---
# OceanBase's own port and its proxy's. Add a `to` with your cluster's addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: databases
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [scope-catalog, continuity, handoff-read, activity-ingest, migrate]
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 2881 }, { port: 2883 }]
