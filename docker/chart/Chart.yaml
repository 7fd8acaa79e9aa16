apiVersion: v2
name: torusdrive
description: Emulated NVMe/TCP drives that compute on encrypted data, and Jobs that use them as a pool
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
