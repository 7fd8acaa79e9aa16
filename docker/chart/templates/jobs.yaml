{{- range $name, $job := .Values.jobs }}
{{- $usesDrives := dig "usesDrives" true $job }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each revision has its own.
  name: {{ printf "%s-%s-%d" $.Release.Name $name $.Release.Revision | quote }}
spec:
  # It fails while no drive is ready, or while other Jobs have them all, and Kubernetes tries it again.
  backoffLimit: {{ dig "backoffLimit" 6 $job | int }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: torusdrive
        app.kubernetes.io/instance: {{ $.Release.Name | quote }}
        app.kubernetes.io/component: job
        {{- if $usesDrives }}
        torusdrive/client: {{ $.Release.Name | quote }}
        {{- end }}
    spec:
      {{- include "torusdrive.pod" $ | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: job
          image: {{ $job.image | default $.Values.image | quote }}
          {{- include "torusdrive.container" $ | nindent 10 }}
            {{- if $job.data }}
            - { name: data, mountPath: /data }
            {{- end }}
          command: [torusdrive]
          args: {{- include "torusdrive.arguments" (required (printf "jobs.%s needs arguments" $name) $job.arguments) | indent 12 }}
          env:
            - { name: HOME, value: /home/torusdrive }
            {{- if $usesDrives }}
            - { name: TORUSDRIVE_DEVICE, value: "tcp:{{ include "torusdrive.name" $ }}:4420" }
            - { name: TORUSDRIVE_SECRET_FILE, value: /secrets/hosts }
            {{- end }}
            {{- if not $job.home }}
            # Its keys end with it, and would only fill the drives.
            - { name: TORUSDRIVE_SCRATCH_KEYS, value: "1" }
            {{- end }}
          resources: {{ $job.resources | default dict | toJson }}
      volumes:
        {{- include "torusdrive.volumes" $ | nindent 8 }}
        - {{ merge (dict "name" "home") ($job.home | default (dict "emptyDir" dict)) | toJson }}
        {{- with $job.data }}
        - {{ merge (dict "name" "data") . | toJson }}
        {{- end }}
{{- end }}
