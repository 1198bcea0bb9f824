# Traces to a collector in the namespace `monitoring`, from which Prometheus may also scrape /metrics, with the
# metrics token.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - network.yaml

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://otel-collector.monitoring:4318
      - OTEL_TRACES_SAMPLER=parentbased_traceidratio
      - OTEL_TRACES_SAMPLER_ARG=0.1
