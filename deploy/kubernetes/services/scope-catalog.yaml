apiVersion: apps/v1
kind: Deployment
metadata:
  name: scope-catalog
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: scope-catalog }
  template:
    metadata:
      labels: { app.kubernetes.io/name: scope-catalog }
    spec:
      containers:
        - name: main
          args:
            - server
            - run
            - --service=scope-catalog
          env:
            - name: POWERCONTEXT_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: scope-catalog-database-url }
          resources:
            requests: { memory: 64Mi, cpu: 100m }
            limits: { memory: 512Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: scope-catalog
spec:
  clusterIP: None # so that callers see each replica
  selector: { app.kubernetes.io/name: scope-catalog }
  ports: [{ name: api, port: 8000 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scope-catalog
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: scope-catalog }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scope-catalog
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: scope-catalog }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway, report-assembler, activity-ingest, continuity]
      ports: [{ port: 8000 }]
