apiVersion: v1
kind: PersistentVolume
metadata:
  name: volume-@NUMBER@
spec:
  storageClassName: folders
  accessModes: [ReadWriteOnce]
  capacity: { storage: 100Gi }
  local:
    path: @HERE@/volume-@NUMBER@
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{ key: kubernetes.io/hostname, operator: In, values: [node] }]
