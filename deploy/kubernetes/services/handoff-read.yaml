apiVersion: apps/v1
kind: Deployment
metadata:
  name: handoff-read
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: handoff-read }
  template:
    metadata:
      labels: { app.kubernetes.io/name: handoff-read }
    spec:
      containers:
        - name: main
          args:
            - server
            - run
            - --service=handoff-read
            - --continuity-url=$(SCHEME)://continuity:8000
            - --activity-ingest-url=$(SCHEME)://activity-ingest:8000
          env:
            - name: POWERCONTEXT_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: handoff-read-database-url }
          resources:
            requests: { memory: 256Mi, cpu: 250m }
            limits: { memory: 1Gi, cpu: "2" }
---
apiVersion: v1
kind: Service
metadata:
  name: handoff-read
spec:
  clusterIP: None # so that callers see each replica
  selector: { app.kubernetes.io/name: handoff-read }
  ports: [{ name: api, port: 8000 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: handoff-read
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: handoff-read }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: handoff-read
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: handoff-read }
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: handoff-read
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: handoff-read }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway, report-assembler]
      ports: [{ port: 8000 }]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [continuity, activity-ingest]
      ports: [{ port: 8000 }]
