# Is there room to scale up and roll out at once?
#
# The storefront grows for a sale, and a new version ships in the middle of it. The surge pods
# have nowhere to go until two more nodes have booted.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 5
  allocatable: {cpu: 4, memory: 16Gi}
  zones: [a, b, c]
  pricePerHour: 0.19
  bootTime: 2m
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop}
spec:
  replicas: 8
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: storefront}}
  template:
    metadata: {labels: {app: storefront}}
    spec:
      containers:
      - name: storefront
        image: shop/storefront:1
        resources: {requests: {cpu: 1, memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 5
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
      - name: cart
        image: shop/cart:3
        resources: {requests: {cpu: 500m, memory: 1Gi}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: kube-system}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      containers:
      - name: logs
        image: platform/logs:5
        resources: {requests: {cpu: 200m, memory: 256Mi}}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: release-day}
spec:
  until: 30m
  behaviors:
  - {selector: app=storefront, startup: 45s, shutdown: 20s, usage: {cpu: 650m, memory: 1400Mi}}
  - {selector: app=cart, startup: 15s, usage: {cpu: 200m, memory: 500Mi}}
  - {selector: app=logs, usage: {cpu: 60m, memory: 120Mi}}
  images:
  - {name: "shop/storefront:2", pullTime: 30s}
  events:
  - {at: 4m, scale: deployment/storefront, replicas: 15, namespace: shop}
  - {at: 9m, setImage: deployment/storefront, image: "shop/storefront:2", namespace: shop}
  - {at: 14m, scale: nodepool/general, replicas: 7}
