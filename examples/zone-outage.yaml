# Does the shop survive losing a zone?
#
# Zone a fails for 25 minutes. Its pods are replaced only after five minutes of toleration, the
# database member there is not replaced at all, and the one search pod takes its Service down.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 6
  allocatable: {cpu: 4, memory: 16Gi}
  zones: [a, b, c]
  pricePerHour: 0.19
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: topology.kubernetes.io/zone, operator: In, values: [a]}
      containers:
      - name: search
        image: shop/search:4
        ports: [{name: http, containerPort: 9200}]
        resources: {requests: {cpu: 1, memory: 4Gi}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  replicas: 3
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: topology.kubernetes.io/zone
            labelSelector: {matchLabels: {app: db}}
      containers:
      - name: db
        image: shop/db:16
        resources: {requests: {cpu: 1, memory: 6Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 12
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: shop/web:2
        ports: [{name: http, containerPort: 8080}]
        resources: {requests: {cpu: 500m, memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers:
      - name: checkout
        image: shop/checkout:9
        resources: {requests: {cpu: 700m, memory: 2Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: v1
kind: Service
metadata: {name: search, namespace: shop}
spec:
  selector: {app: search}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: zone-outage}
spec:
  until: 45m
  behaviors:
  - {selector: app=web, startup: 20s, usage: {cpu: 300m, memory: 600Mi}}
  - {selector: app=checkout, startup: 30s, usage: {cpu: 350m, memory: 1200Mi}}
  - {selector: app=search, startup: 90s, usage: {cpu: 600m, memory: 3Gi}}
  - {selector: app=db, startup: 40s, usage: {cpu: 500m, memory: 5Gi}}
  events:
  - {at: 10m, fail: nodes, selector: topology.kubernetes.io/zone=a}
  - {at: 35m, recover: nodes, selector: topology.kubernetes.io/zone=a}
