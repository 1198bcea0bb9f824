# TLS on every port. The Secret `tls`, in cert-manager's form, holds tls.crt, tls.key and ca.crt. Its certificate names
# the five services, and whatever clients call the gateway.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SCHEME=https
      - POWERCONTEXT_TLS_CERT=/tls/tls.crt
      - POWERCONTEXT_TLS_KEY=/tls/tls.key
      - POWERCONTEXT_TLS_CA=/tls/ca.crt

patches:
  - target: { kind: Deployment|Job }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: any
      spec:
        template:
          spec:
            volumes:
              - name: tls
                secret: { secretName: tls, defaultMode: 0440 }
            containers:
              - name: main
                volumeMounts: [{ name: tls, mountPath: /tls, readOnly: true }]
  - target: { kind: Deployment }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: any
      spec:
        template:
          spec:
            containers:
              - name: main
                startupProbe: { httpGet: { scheme: HTTPS } }
                livenessProbe: { httpGet: { scheme: HTTPS } }
                readinessProbe: { httpGet: { scheme: HTTPS } }
