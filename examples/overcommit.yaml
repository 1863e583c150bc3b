# What happens when memory requests are cut too far?
#
# Reports ask for 1Gi but grow to 4Gi, and the cache asks for a seventh of what it uses. That
# works until a rush of reports fills the nodes' memory. The kubelet then evicts the pods that are
# furthest over their request: the cache, again and again, and then reports. The API asks for what
# it uses, and is never touched. To compare, request 4Gi for the other two.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 6
  allocatable: {cpu: 8, memory: 16Gi}
  zones: [a, b, c]
  pricePerHour: 0.34
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
      - name: api
        image: shop/api:4
        resources:
          requests: {cpu: 1, memory: 3Gi}
          limits: {memory: 3Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
      - name: cache
        image: shop/cache:7
        resources:
          requests: {cpu: 500m, memory: 512Mi}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: report, namespace: analytics}
spec:
  until: 90m
  arrivals:
    curve:
    - {at: 0, perMinute: 0.4}
    - {at: 25m, perMinute: 0.6}
    - {at: 40m, perMinute: 2.5}
    - {at: 60m, perMinute: 2.5}
    - {at: 75m, perMinute: 0.4}
  template:
    metadata:
      labels: {app: report}
      annotations:
        simSpec: |
          - {seconds: 180, resourceUsage: {cpu: 400m, memory: 800Mi}}
          - {seconds: 240, resourceUsage: {cpu: 900m, memory: 2Gi}}
          - {seconds: 300, resourceUsage: {cpu: 1200m, memory: 4Gi}}
          - {seconds: 60, resourceUsage: {cpu: 300m, memory: 1Gi}}
    spec:
      containers:
      - name: report
        image: analytics/report:2
        resources:
          requests: {cpu: 500m, memory: 1Gi}
          limits: {memory: 6Gi}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: overcommit}
spec:
  until: 2h
  behaviors:
  - {selector: app=api, startup: 15s, usage: {cpu: 700m, memory: 2500Mi}}
  - {selector: app=cache, startup: 90s, usage: {cpu: 200m, memory: 3700Mi}}
  expect:
  - {metric: 'workloads["shop/deployment/api"].ready_min', atLeast: 6}
