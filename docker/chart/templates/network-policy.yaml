{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "torusdrive.name" . }}
spec:
  podSelector:
    matchLabels: {{- include "torusdrive.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: nvme }]
      from:
        - podSelector:
            matchLabels: { torusdrive/client: {{ .Release.Name | quote }} }
    {{- with .Values.networkPolicy.metricsFrom }}
    - ports: [{ port: metrics }]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
