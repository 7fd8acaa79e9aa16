{{- if .Values.autoscaler.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "torusdrive.name" . }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: {{ include "torusdrive.name" . }} }
  {{- with .Values.autoscaler }}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ int .cpuPercent }} }
  behavior:
    scaleDown: { stabilizationWindowSeconds: {{ int .scaleDownSeconds }} }
  {{- end }}
{{- end }}
