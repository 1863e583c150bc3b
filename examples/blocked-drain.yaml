# Will draining the old nodes hang?
#
# A node upgrade: three new nodes join, and from 10m the three old ones are drained in turn.
# The web pods and the queue move without trouble, one or two at a time, as their budgets allow.
#
# The search index is a single pod with a budget of minAvailable: 1, so it can never be evicted.
# The drain hangs on its node until the end, and any node behind it waits too. To see the upgrade
# finish, give search a second replica.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: old}
spec:
  count: 3
  allocatable: {cpu: 8, memory: 32Gi}
  zones: [a, b, c]
  pricePerHour: 0.38
---
apiVersion: kubesim/v1
kind: NodePool
metadata:
  name: upgraded
  annotations: {kubesim/at: 5m}
spec:
  count: 3
  allocatable: {cpu: 8, memory: 32Gi}
  zones: [a, b, c]
  pricePerHour: 0.38
  bootTime: 2m
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: ssd
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: disk.csi.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: log-agent, namespace: kube-system}
spec:
  selector: {matchLabels: {app: log-agent}}
  template:
    metadata: {labels: {app: log-agent}}
    spec:
      containers:
      - name: agent
        image: shop/log-agent:3
        resources: {requests: {cpu: 200m, memory: 256Mi}}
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
        image: shop/web:7
        resources: {requests: {cpu: 750m, memory: 1536Mi}}
        readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 5}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  maxUnavailable: 2
  selector: {matchLabels: {app: web}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: queue, namespace: shop}
spec:
  replicas: 3
  serviceName: queue
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec:
      terminationGracePeriodSeconds: 120
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: queue}}
      containers:
      - name: queue
        image: shop/queue:4
        resources: {requests: {cpu: 1500m, memory: 6Gi}}
        readinessProbe: {tcpSocket: {port: 5672}}
        volumeMounts: [{name: data, mountPath: /var/lib/queue}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: queue, namespace: shop}
spec:
  minAvailable: 2
  selector: {matchLabels: {app: queue}}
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
              matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]
      containers:
      - name: search
        image: shop/search:8
        resources: {requests: {cpu: 2, memory: 10Gi}}
        readinessProbe: {httpGet: {path: /ready, port: 9200}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: search, namespace: shop}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: search}}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: blocked-drain}
spec:
  until: 30m
  behaviors:
  - {selector: app=log-agent, shutdown: 2s, usage: {cpu: 80m, memory: 150Mi}}
  - {selector: app=web, startup: 45s, shutdown: 15s, usage: {cpu: 450m, memory: 1Gi}}
  - {selector: app=queue, startup: 50s, shutdown: 90s, usage: {cpu: 900m, memory: 4Gi}}
  - {selector: app=search, startup: 2m, shutdown: 10s, usage: {cpu: 1200m, memory: 8Gi}}
  events:
  - {at: 10m, drain: nodes, selector: kubesim/pool=old}
