apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general, annotations: {kubesim/at: 1s}}
spec:
  count: 2
  allocatable: {cpu: 8, memory: 32Gi}
  zones: [a, b]
  labels: {disk: ssd}
  taints: [{key: k, value: v, effect: PreferNoSchedule}]
  pricePerHour: 0.4
  autoscale: {min: 1, max: 3}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: ci}
spec:
  until: 1m
  arrivals: {curve: [{at: 0, perMinute: 1}, {at: 30s, perMinute: 5}]}
  runtime: {uniform: {min: 1s, max: 1m}}
  template:
    metadata:
      annotations: {kubesim/gpu-milli: "250", simSpec: "[{seconds: 5, resourceUsage: {cpu: 1}}]"}
    spec: {containers: [{name: c, image: c}]}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {name: all}
spec:
  until: 5m
  seed: 1
  start: 2024-01-01T00:00:00Z
  podSubnet: 10.0.0.0/16
  behaviors: [{selector: app=web, startup: 1s, usage: {cpu: 1}}]
  images: [{name: "web:1", pullTime: 1s, size: 1Gi}]
  loads: [{target: deployment/web, curve: [{at: 0, usage: {cpu: 1}}]}]
  events:
  - {at: 1m, scale: deployment/web, replicas: 3}
  - {at: 1m, setImage: deployment/web, image: "web:2", container: web}
  - {at: 1m, patch: deployment/web, with: {spec: {template: {spec: {containers: [{name: web}]}}}}}
  - {at: 1m, taint: node/n1, taints: ["a=b:NoSchedule", c-]}
  - {at: 1m, label: nodes, selector: {matchLabels: {disk: ssd}}, labels: {a: b}}
  expect: [{metric: pods.pending, atMost: 9}]
---
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
  plugins: {score: {enabled: [{name: ImageLocality, weight: 2}]}}
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}
  spec: {taints: [{key: k, effect: PreferNoSchedule}]}
  status:
    allocatable: {cpu: 4, memory: 8Gi}
    conditions: [{type: Ready, status: "True"}]
    images: [{names: [web], sizeBytes: 5}]
- metadata: {name: n2}
  spec: {taints: [{key: k, effect: PreferNoSchedule}]}
  status: {capacity: {cpu: 4, memory: 8Gi}}
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxSurge: 50%}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {disk: ssd}
      tolerations: [{key: k, operator: Exists, tolerationSeconds: 5}]
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: z, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}, matchLabelKeys: [app]}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: a, operator: Gt, values: ["1"]}]}}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: z, namespaces: [a], labelSelector: {matchExpressions: [{key: a, operator: Exists}]}}
      initContainers: [{name: side, image: side, restartPolicy: Always}]
      containers:
      - name: web
        image: "web:1"
        ports: [{containerPort: 80, hostPort: 80}]
        resources: {requests: {cpu: 100m}, limits: {memory: 1Gi}}
        readinessProbe: {periodSeconds: 5}
        lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
---
apiVersion: v1
kind: PodList
items:
- metadata:
    name: db-0
    uid: "1"
    creationTimestamp: 2024-01-01T00:00:00Z
    labels: {app: db}
    ownerReferences: [{kind: StatefulSet, name: db, controller: true}]
  spec:
    nodeName: n1
    hostname: db-0
    priorityClassName: high
    priority: 5
    runtimeClassName: sandbox
    overhead: {cpu: 1m}
    containers: [{name: c, image: c, volumeMounts: [{name: kube-api-access-bcdfg}]}]
    volumes:
    - {name: data, persistentVolumeClaim: {claimName: data-db-0}}
    - {name: kube-api-access-bcdfg, projected: {}}
  status: {phase: Running, startTime: 2024-01-01T00:00:00Z}
- metadata:
    name: agent-a
    uid: "2"
    labels: {app: agent}
    ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]
  spec:
    nodeName: n2
    containers: [{name: c, image: c}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n2]}]}]
  status: {phase: Running}
- metadata:
    name: web-1-a
    labels: {app: web, pod-template-hash: "1"}
    ownerReferences: [{kind: ReplicaSet, name: web-1, controller: true}]
  spec: {nodeName: gone, containers: [{name: web, image: "web:1"}]}
  status: {phase: Running}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: db-0, namespace: default}
containers: [{name: c, usage: {cpu: 5m}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "*/2 * * * *"
  timeZone: UTC
  jobTemplate:
    spec:
      completions: 2
      template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {kind: Deployment, name: web}
  maxReplicas: 4
  metrics: [{type: Resource, resource: {name: cpu, targetAverageValue: 1}}]
  behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 5}]}}
---
kind: List
apiVersion: v1
items:
- {kind: Namespace, metadata: {name: a}}
- {kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
- {kind: Endpoints, metadata: {name: db}, subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{port: 1}]}]}
- {kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}
- {kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 50}, scopes: [BestEffort]}}
- {kind: PersistentVolume, metadata: {name: v}, spec: {capacity: {storage: 1Gi}, claimRef: {name: c}}}
- {kind: PodDisruptionBudget, apiVersion: policy/v1beta1, metadata: {name: b}, spec: {minAvailable: 1, selector: {}}}
- {kind: StorageClass, apiVersion: storage.k8s.io/v1, metadata: {name: s}, provisioner: p}
- {kind: CSINode, apiVersion: storage.k8s.io/v1, metadata: {name: n1}, spec: {drivers: [{name: p, allocatable: {count: 1}}]}}
- {kind: Secret, metadata: {name: s}, data: {a: b}}
- {kind: Kafka, apiVersion: example.com/v1, metadata: {name: k}, spec: {replicas: 3}}
---
apiVersion: v1beta1
kind: Pod
id: old
desiredState:
  manifest:
    restartPolicy: {never: {}}
    volumes: [{name: a, source: {persistentDisk: {pdName: d}}}]
    containers: [{name: c, image: c, cpu: 100, env: [{key: a, value: b}], ports: [{containerPort: 1}]}]
---
{apiVersion: v1beta1, kind: Endpoints, id: old, endpoints: ["10.0.0.1:80"]}
---
tick: 10
startClock: 2019-01-01T00:00:00+09:00
cluster: [{metadata: {name: sim}, status: {allocatable: {cpu: 1}}}]
