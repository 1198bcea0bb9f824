apiVersion: apps/v1
kind: Deployment
metadata:
  name: continuity
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: continuity }
  template:
    metadata:
      labels: { app.kubernetes.io/name: continuity }
    spec:
      containers:
        - name: main
          args:
            - server
            - run
            - --service=continuity
            - --scope-catalog-url=$(SCHEME)://scope-catalog:8000
          env:
            - name: POWERCONTEXT_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: continuity-database-url }
          resources:
            requests: { memory: 256Mi, cpu: 500m }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: continuity
spec:
  clusterIP: None # so that callers see each replica
  selector: { app.kubernetes.io/name: continuity }
  ports: [{ name: api, port: 8000 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: continuity
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: continuity }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: continuity
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: continuity }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway, handoff-read]
      ports: [{ port: 8000 }]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [scope-catalog]
      ports: [{ port: 8000 }]
