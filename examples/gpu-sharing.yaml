# Will small GPU jobs keep the big training runs waiting?
#
# Notebooks and inference jobs take shares of a GPU all morning, and every half hour a training run
# needs a whole node. The default scheduler spreads the small jobs over all six nodes, so the runs
# wait while most GPUs are idle. Try the scheduler gpu-pack: the runs then start at once.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: gpu}
spec:
  count: 6
  allocatable: {cpu: 48, memory: 256Gi, nvidia.com/gpu: 4}
  pricePerHour: 9.5
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: notebook, namespace: ml}
spec:
  until: 3h
  arrivals: {poisson: {perMinute: 0.4}}
  runtime: {uniform: {min: 15m, max: 50m}}
  template:
    metadata:
      labels: {app: notebook}
      annotations: {kubesim/gpu-milli: "250"}
    spec:
      containers:
      - name: notebook
        image: ml/notebook:4
        resources: {requests: {cpu: 2, memory: 12Gi}}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: inference, namespace: ml}
spec:
  until: 3h
  arrivals: {poisson: {perMinute: 0.4}}
  runtime: {uniform: {min: 10m, max: 30m}}
  template:
    metadata:
      labels: {app: inference}
      annotations: {kubesim/gpu-milli: "500"}
    spec:
      containers:
      - name: inference
        image: ml/inference:9
        resources: {requests: {cpu: 4, memory: 24Gi}}
---
apiVersion: kubesim/v1
kind: PodStream
metadata:
  name: training
  namespace: ml
  annotations: {kubesim/at: 30m}
spec:
  count: 5
  arrivals: {every: 30m}
  runtime: 50m
  template:
    metadata: {labels: {app: training}}
    spec:
      containers:
      - name: training
        image: ml/trainer:2
        resources:
          requests: {cpu: 40, memory: 200Gi}
          limits: {nvidia.com/gpu: 4}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: gpu-sharing}
spec:
  seed: 1
