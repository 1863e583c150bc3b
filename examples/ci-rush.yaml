# Do CI jobs queue in the morning rush?
#
# Eight nodes run builds, tests and a few urgent releases. Arrivals treble for half an hour,
# a queue builds up, and releases preempt the builds that are in their way.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: runners}
spec:
  count: 8
  allocatable: {cpu: 8, memory: 32Gi}
  zones: [a, b]
  pricePerHour: 0.38
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: release}
value: 1000
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: build, namespace: ci}
spec:
  until: 100m
  arrivals:
    curve:
    - {at: 0, perMinute: 1.2}
    - {at: 20m, perMinute: 1.5}
    - {at: 35m, perMinute: 4.5}
    - {at: 55m, perMinute: 4}
    - {at: 70m, perMinute: 1}
  runtime: {lognormal: {median: 6m, p95: 14m}}
  resubmit: true
  template:
    metadata: {labels: {app: build}}
    spec:
      containers:
      - name: build
        image: ci/builder:7
        resources: {requests: {cpu: 2, memory: 6Gi}}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: test, namespace: ci}
spec:
  until: 100m
  arrivals:
    curve:
    - {at: 0, perMinute: 2}
    - {at: 25m, perMinute: 2}
    - {at: 40m, perMinute: 6}
    - {at: 60m, perMinute: 5}
    - {at: 75m, perMinute: 2}
  runtime: {lognormal: {median: 3m, p95: 8m}}
  resubmit: true
  template:
    metadata: {labels: {app: test}}
    spec:
      containers:
      - name: test
        image: ci/tester:7
        resources: {requests: {cpu: 1, memory: 3Gi}}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: release, namespace: ci}
spec:
  count: 6
  arrivals: {every: 16m}
  runtime: 8m
  template:
    metadata: {labels: {app: release}}
    spec:
      priorityClassName: release
      containers:
      - name: release
        image: ci/builder:7
        resources: {requests: {cpu: 4, memory: 12Gi}}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: ci-rush}
spec:
  seed: 1
  behaviors:
  - {selector: app=build, startup: 10s, shutdown: 5s, usage: {cpu: 1600m, memory: 3Gi}}
  - {selector: app=test, startup: 5s, shutdown: 5s, usage: {cpu: 550m, memory: 2Gi}}
  - {selector: app=release, startup: 10s, usage: {cpu: 3500m, memory: 9Gi}}
  images:
  - {name: "ci/builder:7", pullTime: 25s}
