apiVersion: apps/v1
kind: Deployment
metadata:
  name: activity-ingest
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: activity-ingest }
  template:
    metadata:
      labels: { app.kubernetes.io/name: activity-ingest }
    spec:
      containers:
        - name: main
          args:
            - server
            - run
            - --service=activity-ingest
            - --scope-catalog-url=$(SCHEME)://scope-catalog:8000
          env:
            - name: POWERCONTEXT_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: activity-ingest-database-url }
          resources:
            requests: { memory: 128Mi, cpu: 100m }
            limits: { memory: 512Mi, cpu: "2" }
---
apiVersion: v1
kind: Service
metadata:
  name: activity-ingest
spec:
  clusterIP: None # so that callers see each replica
  selector: { app.kubernetes.io/name: activity-ingest }
  ports: [{ name: api, port: 8000 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: activity-ingest
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: activity-ingest }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: activity-ingest
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: activity-ingest }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway, report-assembler, handoff-read]
      ports: [{ port: 8000 }]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [scope-catalog]
      ports: [{ port: 8000 }]
