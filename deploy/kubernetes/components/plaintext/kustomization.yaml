# In place of components/tls, for a cluster whose service mesh or network encrypts traffic itself. Anywhere else, the
# tokens would cross the network in the clear.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SCHEME=http
      - POWERCONTEXT_TRUSTED_NETWORK=true
