apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/name: gateway }
    spec:
      containers:
        - name: main
          args:
            - server
            - run
            - --service=gateway
            - --scope-catalog-url=$(SCHEME)://scope-catalog:8000
            - --continuity-url=$(SCHEME)://continuity:8000
            - --handoff-read-url=$(SCHEME)://handoff-read:8000
            - --activity-ingest-url=$(SCHEME)://activity-ingest:8000
            - --report-assembler-url=$(SCHEME)://report-assembler:8000
          # The probe asks continuity. One hung replica of that must leave DNS before it takes the gateways out too.
          readinessProbe: { failureThreshold: 20 }
          resources:
            requests: { memory: 128Mi, cpu: 250m }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app.kubernetes.io/name: gateway }
  ports: [{ name: api, port: 8000 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: gateway }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: gateway }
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
  name: gateway
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: gateway }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { powercontext-client: "true" }
      ports: [{ port: 8000 }]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [scope-catalog, continuity, handoff-read, activity-ingest, report-assembler]
      ports: [{ port: 8000 }]
