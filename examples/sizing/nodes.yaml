# The pool that the shop runs on, and a larger machine to weigh against it.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 12
  allocatable: {cpu: 4, memory: 16Gi}
  zones: [a, b, c]
  pricePerHour: 0.19
---
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: large}
spec:
  count: 0
  allocatable: {cpu: 16, memory: 64Gi}
  zones: [a, b, c]
  pricePerHour: 0.77
