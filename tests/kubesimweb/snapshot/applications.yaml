# What the real cluster runs. The label `installed` says how, where that is not `kubectl apply`.
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: shop}
spec:
  limits:
  - {type: Container, defaultRequest: {cpu: 50m, memory: 64Mi}, max: {cpu: 2}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: share, namespace: team}
spec:
  hard: {pods: 4}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: shop/web:1
        args: [--listen=:8080]
        env:
        - {name: DB_PASSWORD, value: tulip-hunter2}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        ports: [{containerPort: 8080}]
        readinessProbe: {httpGet: {path: /ready, port: 8080}}
        resources: {requests: {cpu: 100m, memory: 1Gi}}
        volumeMounts: [{name: settings, mountPath: /etc/web}]
      volumes: [{name: settings, configMap: {name: web}}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: web}}
---
# It leaves its replicas to `kubectl scale`, and its requests to the LimitRange.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: api, image: "shop/api:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop, labels: {installed: server-side}}
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
      - name: cart
        image: shop/cart:1
        env: [{name: STORE, value: "redis://cart:tulip-hunter2@cache.data"}]
---
# One pod on each of the four general nodes, so a surge pod has nowhere to go.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 4
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: search}}}
      containers: [{name: search, image: "shop/search:1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: legacy, namespace: shop, labels: {installed: create}}
spec:
  replicas: 2
  strategy: {type: Recreate}
  selector: {matchLabels: {app: legacy}}
  template:
    metadata: {labels: {app: legacy}}
    spec:
      containers:
      - {name: legacy, image: "shop/legacy:1", readinessProbe: {tcpSocket: {port: 80}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: data}
spec:
  replicas: 3
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - name: db
        image: data/db:1
        command: [db, --password, tulip-hunter2]
        resources: {limits: {cpu: 0.25, memory: 512Mi}}
        volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      storageClassName: shared
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db, namespace: data}
spec:
  minAvailable: 2
  selector: {matchLabels: {app: db}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: shared}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache, namespace: data, labels: {installed: server-side}}
spec:
  podManagementPolicy: Parallel
  serviceName: cache
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers: [{name: cache, image: "data/cache:1"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: ops}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      containers:
      - name: agent
        image: ops/agent:1
        ports: [{containerPort: 9100}]
        resources: {requests: {cpu: 50m}}
---
# The finished pods of these two Jobs are on the nodes that are later drained and tainted.
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: ops}
spec:
  template:
    metadata: {annotations: {kubesim/runtime: 1s}}
    spec:
      restartPolicy: Never
      nodeSelector: {kubernetes.io/hostname: general-0}
      containers: [{name: migrate, image: "ops/migrate:1"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: backup, namespace: ops}
spec:
  template:
    metadata: {annotations: {kubesim/runtime: 1s}}
    spec:
      restartPolicy: Never
      nodeSelector: {pool: batch}
      tolerations: [{key: batch, operator: Exists}]
      containers: [{name: backup, image: "ops/backup:1"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexer, namespace: ops}
spec:
  parallelism: 2
  completions: 10
  template:
    spec:
      restartPolicy: OnFailure
      nodeSelector: {pool: batch}
      tolerations: [{key: batch, operator: Exists}]
      containers: [{name: indexer, image: "ops/indexer:1"}]
---
# Four of its pods fill the one batch node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: render, namespace: ops}
spec:
  replicas: 3
  selector: {matchLabels: {app: render}}
  template:
    metadata: {labels: {app: render}}
    spec:
      nodeSelector: {pool: batch}
      tolerations: [{key: batch, operator: Exists}]
      containers: [{name: render, image: "ops/render:1", resources: {requests: {cpu: 1}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers: [{name: worker, image: "team/worker:1"}]
---
# A webhook gives each pod of this namespace a sidecar of one CPU. Three fill the one mesh node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: mesh}
spec:
  replicas: 1
  selector: {matchLabels: {app: gateway}}
  template:
    metadata: {labels: {app: gateway}}
    spec:
      nodeSelector: {pool: mesh}
      tolerations: [{key: mesh, operator: Exists}]
      containers: [{name: gateway, image: "mesh/gateway:1"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: broker, namespace: mesh}
spec:
  selector: {matchLabels: {app: broker}}
  template:
    metadata: {labels: {app: broker}}
    spec:
      nodeSelector: {pool: mesh}
      tolerations: [{key: mesh, operator: Exists}]
      containers: [{name: broker, image: "mesh/broker:1"}]
