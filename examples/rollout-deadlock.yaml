# Will this rollout finish?
#
# The storefront has six replicas, which roll in pairs. The edge proxy has three, each on a
# node of its own, and there are three edge nodes. Both get a new image at 5m.
#
# The storefront is done in about three minutes. The proxy never starts: 25% of three rounds down
# to 0, so no old pod may go before a new one is ready, and the new one fits nowhere while the old
# ones stay. At 25m the strategy is patched to let one pod go first, and the rollout finishes.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: edge}
spec:
  count: 3
  allocatable: {cpu: 4, memory: 8Gi}
  zones: [a, b, c]
  labels: {role: edge}
  taints: [{key: role, value: edge, effect: NoSchedule}]
  pricePerHour: 0.17
---
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 3
  allocatable: {cpu: 4, memory: 16Gi}
  zones: [a, b, c]
  pricePerHour: 0.19
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: edge-proxy, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: edge-proxy}}
  template:
    metadata: {labels: {app: edge-proxy}}
    spec:
      nodeSelector: {role: edge}
      tolerations: [{key: role, value: edge, effect: NoSchedule}]
      terminationGracePeriodSeconds: 60
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: edge-proxy}}
      containers:
      - name: proxy
        image: shop/edge-proxy:1.30
        ports: [{name: https, containerPort: 8443}]
        resources: {requests: {cpu: 1500m, memory: 2Gi}}
        readinessProbe: {tcpSocket: {port: https}, periodSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: edge-proxy, namespace: shop}
spec:
  selector: {app: edge-proxy}
  ports: [{port: 443, targetPort: https}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop}
spec:
  replicas: 6
  strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}
  selector: {matchLabels: {app: storefront}}
  template:
    metadata: {labels: {app: storefront}}
    spec:
      containers:
      - name: storefront
        image: shop/storefront:41
        ports: [{name: http, containerPort: 8080}]
        resources: {requests: {cpu: 1, memory: 2Gi}}
        readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: storefront, namespace: shop}
spec:
  selector: {app: storefront}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: rollout-deadlock}
spec:
  until: 35m
  behaviors:
  - {selector: app=edge-proxy, startup: 20s, shutdown: 45s, usage: {cpu: 900m, memory: 1200Mi}}
  - {selector: app=storefront, startup: 40s, shutdown: 15s, usage: {cpu: 600m, memory: 1500Mi}}
  images:
  - {name: "shop/edge-proxy:1.31", pullTime: 15s}
  - {name: "shop/storefront:42", pullTime: 25s}
  events:
  - {at: 5m, setImage: deployment/storefront, image: "shop/storefront:42"}
  - {at: 5m, setImage: deployment/edge-proxy, image: "shop/edge-proxy:1.31"}
  - at: 25m
    patch: deployment/edge-proxy
    with: {spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}}
