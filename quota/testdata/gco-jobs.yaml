apiVersion: v1
kind: ResourceQuota
metadata:
  name: gco-jobs-quota
  namespace: gco-jobs
spec:
  hard:
    requests.cpu: "400"
    requests.memory: 4096Gi
    requests.nvidia.com/gpu: 32
    pods: 50
---
apiVersion: v1
kind: LimitRange
metadata:
  name: gco-jobs-limits
spec:
  limits:
    - type: Container
      default: {cpu: 1, memory: 4Gi}
      defaultRequest: {cpu: 100m, memory: 256Mi}
      max: {cpu: 192, memory: 2048Gi}
