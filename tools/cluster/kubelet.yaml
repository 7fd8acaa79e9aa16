apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://@HERE@/containerd.sock
# Nothing outside the cluster's namespace can reach it.
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
clusterDNS: [@NODE@]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: "@HERE@/plugins"
# The machine is not the cluster's to manage.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
evictionHard: { memory.available: 100Mi }
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
