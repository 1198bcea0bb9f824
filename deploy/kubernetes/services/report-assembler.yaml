apiVersion: apps/v1
kind: Deployment
metadata:
  name: report-assembler
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: report-assembler }
  template:
    metadata:
      labels: { app.kubernetes.io/name: report-assembler }
    spec:
      containers:
        - name: main
          args:
            - server
            - run
            - --service=report-assembler
            - --scope-catalog-url=$(SCHEME)://scope-catalog:8000
            - --handoff-read-url=$(SCHEME)://handoff-read:8000
            - --activity-ingest-url=$(SCHEME)://activity-ingest:8000
          resources:
            requests: { memory: 256Mi, cpu: 500m }
            limits: { memory: 2Gi, cpu: "2" }
---
apiVersion: v1
kind: Service
metadata:
  name: report-assembler
spec:
  clusterIP: None # so that callers see each replica
  selector: { app.kubernetes.io/name: report-assembler }
  ports: [{ name: api, port: 8000 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: report-assembler
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: report-assembler }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: report-assembler
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: report-assembler }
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
  name: report-assembler
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: report-assembler }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway]
      ports: [{ port: 8000 }]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [scope-catalog, handoff-read, activity-ingest]
      ports: [{ port: 8000 }]
