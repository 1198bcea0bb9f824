apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 6
  # A Job cannot be changed, so it goes once it is done, and the next apply makes a new one.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: { app.kubernetes.io/name: migrate }
    spec:
      restartPolicy: Never
      containers:
        - name: main
          args: [server, migrate]
          env:
            - name: POWERCONTEXT_SCOPE_CATALOG_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: scope-catalog-database-url }
            - name: POWERCONTEXT_CONTINUITY_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: continuity-database-url }
            - name: POWERCONTEXT_ACTIVITY_INGEST_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: activity-ingest-database-url }
            - name: POWERCONTEXT_HANDOFF_READ_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: secrets, key: handoff-read-database-url }
          resources:
            requests: { memory: 64Mi, cpu: 100m }
            limits: { memory: 256Mi }
