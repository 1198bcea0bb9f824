# What every server has.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    spec:
      # The drain delay, then a request's deadline.
      terminationGracePeriodSeconds: 75
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {}
          matchLabelKeys: [app.kubernetes.io/name]
      containers:
        - name: main
          ports:
            - { name: api, containerPort: 8000 }
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: POWERCONTEXT_TOKEN
              valueFrom:
                secretKeyRef: { name: secrets, key: token }
            - name: POWERCONTEXT_PREVIOUS_TOKEN
              valueFrom:
                secretKeyRef: { name: secrets, key: previous-token, optional: true }
            - name: POWERCONTEXT_METRICS_TOKEN
              valueFrom:
                secretKeyRef: { name: secrets, key: metrics-token }
          startupProbe:
            httpGet: { path: /health/live, port: api }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /health/live, port: api }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /health/ready, port: api }
            periodSeconds: 3
            timeoutSeconds: 3
