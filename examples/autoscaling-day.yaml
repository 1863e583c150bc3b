# What does a day of traffic cost under the autoscalers?
#
# A HorizontalPodAutoscaler follows the day's load, and the cluster autoscaler follows the pods.
# Run it again with the bin-packing scheduler to see what packing saves, and what it disturbs.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 3
  allocatable: {cpu: 8, memory: 32Gi}
  zones: [a, b, c]
  pricePerHour: 0.38
  autoscale: {min: 2, max: 16}
  bootTime: 90s
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: shop/web:2
        resources: {requests: {cpu: 1, memory: 2Gi}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 4
  maxReplicas: 80
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  maxUnavailable: 25%
  selector: {matchLabels: {app: web}}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: report, namespace: shop}
spec:
  until: 23h
  arrivals: {poisson: {perMinute: 0.25}}
  runtime: {lognormal: {median: 12m, p95: 45m}}
  resubmit: true
  template:
    metadata: {labels: {app: report}}
    spec:
      containers:
      - name: report
        image: shop/report:1
        resources: {requests: {cpu: 2, memory: 6Gi}}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: autoscaling-day}
spec:
  until: 24h
  behaviors:
  - {selector: app=web, startup: 20s, shutdown: 5s, usage: {memory: 1200Mi}}
  - {selector: app=report, shutdown: 5s, usage: {cpu: 1700m, memory: 4Gi}}
  loads:
  - target: deployment/web
    curve:
    - {at: 0h, usage: {cpu: 4}}
    - {at: 5h, usage: {cpu: 3}}
    - {at: 9h, usage: {cpu: 20}}
    - {at: 12h, usage: {cpu: 26}}
    - {at: 15h, usage: {cpu: 16}}
    - {at: 19h, usage: {cpu: 32}}
    - {at: 22h, usage: {cpu: 8}}
    - {at: 24h, usage: {cpu: 4}}
