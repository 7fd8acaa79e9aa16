# It has no address of its own: its name resolves to every ready drive, which makes a pool.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "torusdrive.name" . }}
  labels: {{- include "torusdrive.selector" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "torusdrive.selector" . | nindent 4 }}
  ports:
    - { name: nvme, port: 4420 }
    - { name: metrics, port: 9420 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "torusdrive.name" . }}
  labels: {{- include "torusdrive.selector" . | nindent 4 }}
spec:
  serviceName: {{ include "torusdrive.name" . }}
  podManagementPolicy: Parallel
  {{- if not .Values.autoscaler.enabled }}
  replicas: {{ int .Values.drives.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "torusdrive.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "torusdrive.selector" . | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9420"
    spec:
      {{- include "torusdrive.pod" . | nindent 6 }}
      containers:
        - name: drive
          image: {{ .Values.image | quote }}
          {{- include "torusdrive.container" . | nindent 10 }}
          command: [torusdrive-emu, "--listen=0.0.0.0:4420", --secret=/secrets/hosts, "--metrics=0.0.0.0:9420", --image=drive.img]
          args:
            {{- with .Values.drives }}
            {{- include "torusdrive.arguments" (concat (list "--board" .board "--fidelity" .fidelity "--threads" .threads "--size" .size) .arguments) | indent 12 }}
            {{- end }}
          env:
            - { name: HOME, value: /home/torusdrive }
            - { name: TMPDIR, value: /home/torusdrive }
          ports:
            - { name: nvme, containerPort: 4420 }
            - { name: metrics, containerPort: 9420 }
          resources: {{ toJson .Values.drives.resources }}
          # A board's simulator may take minutes to build.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 900
          readinessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 3
            failureThreshold: 6
      volumes: {{- include "torusdrive.volumes" . | nindent 8 }}
  volumeClaimTemplates:
    - metadata: { name: home }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.drives.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.drives.storage | quote }} }
